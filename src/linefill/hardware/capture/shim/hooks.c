// The OpenCL functions that the shim stands in for. Each calls the real one, and notes what it did.

#include "shim.h"

// Set while a hook runs, so that calls from the shim, a wrapper or the driver pass straight through.
static _Thread_local bool busy;

#define LIST(...) __VA_ARGS__

// Defines the exported function and the one that dlsym hands out, and begins the body that they share.
#define HOOK(type, name, parameters, arguments)                                                             \
    static Hook name##_hook;                                                                                \
    static type name##_body(type(*real) parameters, LIST parameters);                                       \
    static type name##_entry(type(*real) parameters, LIST parameters) {                                     \
        if (busy || !settings.folder) return real arguments;                                                \
        busy = true;                                                                                        \
        find_driver(real);                                                                                  \
        type result = name##_body(real, LIST arguments);                                                    \
        busy = false;                                                                                       \
        return result;                                                                                      \
    }                                                                                                       \
    __attribute__((visibility("default"))) type name parameters {                                           \
        return name##_entry(linked_function(&name##_hook), LIST arguments);                                 \
    }                                                                                                       \
    static type name##_looked_up parameters { return name##_entry(name##_hook.looked_up, LIST arguments); } \
    static Hook name##_hook = {#name, name##_looked_up, NULL, NULL};                                        \
    static type name##_body(type(*real) parameters, LIST parameters)

// Programs

static char *with_argument_info(cl_handle program, const char *options) {
    return gives_argument_info(program) ? formatted("-cl-kernel-arg-info %s", options ? options : "") : NULL;
}

HOOK(cl_int, clBuildProgram,
     (cl_handle program, cl_uint count, const cl_handle *devices, const char *options, void *notify,
      void *data),
     (program, count, devices, options, notify, data)) {
    const Sources *sources = gather_sources(program, options, (Headers){0});
    note_sources(program, sources);
    OWNED char *informed = sources ? with_argument_info(program, options) : NULL;
    return real(program, count, devices, informed ? informed : options, notify, data);
}

HOOK(cl_int, clCompileProgram,
     (cl_handle program, cl_uint count, const cl_handle *devices, const char *options, cl_uint header_count,
      const cl_handle *headers, const char **names, void *notify, void *data),
     (program, count, devices, options, header_count, headers, names, notify, data)) {
    Headers given = {headers && names ? header_count : 0, headers, names};
    const Sources *sources = gather_sources(program, options, given);
    note_sources(program, sources);
    OWNED char *informed = sources ? with_argument_info(program, options) : NULL;
    return real(program, count, devices, informed ? informed : options, header_count, headers, names, notify,
                data);
}

HOOK(cl_handle, clLinkProgram,
     (cl_handle context, cl_uint count, const cl_handle *devices, const char *options, cl_uint part_count,
      const cl_handle *parts, void *notify, void *data, cl_int *status),
     (context, count, devices, options, part_count, parts, notify, data, status)) {
    cl_handle program = real(context, count, devices, options, part_count, parts, notify, data, status);
    if (!program) return NULL;
    OWNED const Sources **sources = grown(NULL, part_count * sizeof *sources);
    for (cl_uint i = 0; i < part_count; i++) sources[i] = sources_of(parts[i]);
    note_sources(program, link_sources(sources, part_count));
    return program;
}

// Kernels

HOOK(cl_handle, clCreateKernel, (cl_handle program, const char *name, cl_int *status),
     (program, name, status)) {
    cl_handle kernel = real(program, name, status);
    if (kernel) note_kernel(kernel, NULL);
    return kernel;
}

HOOK(cl_int, clCreateKernelsInProgram, (cl_handle program, cl_uint room, cl_handle *kernels, cl_uint *count),
     (program, room, kernels, count)) {
    cl_uint own_count = 0;
    if (!count) count = &own_count;
    cl_int status = real(program, room, kernels, count);
    for (cl_uint i = 0; !status && kernels && i < *count; i++) note_kernel(kernels[i], NULL);
    return status;
}

HOOK(cl_handle, clCloneKernel, (cl_handle original, cl_int *status), (original, status)) {
    cl_handle kernel = real(original, status);
    if (kernel) note_kernel(kernel, original);
    return kernel;
}

HOOK(cl_int, clSetKernelArg, (cl_handle kernel, cl_uint index, size_t size, const void *value),
     (kernel, index, size, value)) {
    cl_int status = real(kernel, index, size, value);
    if (!status) note_argument(kernel, index, size, value, false);
    return status;
}

HOOK(cl_int, clSetKernelArgSVMPointer, (cl_handle kernel, cl_uint index, const void *pointer),
     (kernel, index, pointer)) {
    cl_int status = real(kernel, index, pointer);
    if (!status) note_argument(kernel, index, sizeof pointer, &pointer, true);
    return status;
}

// Launches

HOOK(cl_int, clEnqueueNDRangeKernel,
     (cl_handle queue, cl_handle kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
      const size_t *local, cl_uint wait_count, const cl_handle *waits, cl_handle *event),
     (queue, kernel, dimensions, offset, global, local, wait_count, waits, event)) {
    Launch launch = {queue, kernel, dimensions, offset, global, local, wait_count, waits};
    Capture capture = before_launch(launch);
    cl_int status = real(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
    after_launch(launch, capture, status);
    return status;
}

HOOK(cl_int, clEnqueueTask,
     (cl_handle queue, cl_handle kernel, cl_uint wait_count, const cl_handle *waits, cl_handle *event),
     (queue, kernel, wait_count, waits, event)) {
    const size_t one = 1;
    Launch launch = {queue, kernel, 1, NULL, &one, &one, wait_count, waits};
    Capture capture = before_launch(launch);
    cl_int status = real(queue, kernel, wait_count, waits, event);
    after_launch(launch, capture, status);
    return status;
}

HOOK(cl_handle, clCreateUserEvent, (cl_handle context, cl_int *status), (context, status)) {
    cl_handle event = real(context, status);
    if (event) open_user_events++;
    return event;
}

HOOK(cl_int, clSetUserEventStatus, (cl_handle event, cl_int outcome), (event, outcome)) {
    cl_int status = real(event, outcome);
    if (!status) open_user_events--;
    return status;
}

// Objects. Where the driver does not give the arguments' types, only these tell a handle from a number.

HOOK(void *, clSVMAlloc, (cl_handle context, cl_flags flags, size_t size, cl_uint alignment),
     (context, flags, size, alignment)) {
    void *start = real(context, flags, size, alignment);
    if (start) note_shared_memory(start, size);
    return start;
}

#define MAKER(kind, name, parameters, arguments)   \
    HOOK(cl_handle, name, parameters, arguments) { \
        cl_handle object = real arguments;         \
        if (object) note_object(object, kind);     \
        return object;                             \
    }

MAKER(BUFFER, clCreateBuffer, (cl_handle context, cl_flags flags, size_t size, void *host, cl_int *status),
      (context, flags, size, host, status))
MAKER(BUFFER, clCreateBufferWithProperties,
      (cl_handle context, const void *properties, cl_flags flags, size_t size, void *host, cl_int *status),
      (context, properties, flags, size, host, status))
MAKER(BUFFER, clCreateSubBuffer,
      (cl_handle parent, cl_flags flags, cl_uint how, const void *region, cl_int *status),
      (parent, flags, how, region, status))
MAKER(IMAGE, clCreateImage,
      (cl_handle context, cl_flags flags, const void *format, const void *shape, void *host, cl_int *status),
      (context, flags, format, shape, host, status))
MAKER(IMAGE, clCreateImage2D,
      (cl_handle context, cl_flags flags, const void *format, size_t width, size_t height, size_t pitch,
       void *host, cl_int *status),
      (context, flags, format, width, height, pitch, host, status))
MAKER(IMAGE, clCreateImage3D,
      (cl_handle context, cl_flags flags, const void *format, size_t width, size_t height, size_t depth,
       size_t pitch, size_t slice_pitch, void *host, cl_int *status),
      (context, flags, format, width, height, depth, pitch, slice_pitch, host, status))
MAKER(SAMPLER, clCreateSampler,
      (cl_handle context, cl_uint normalized, cl_uint addressing, cl_uint filter, cl_int *status),
      (context, normalized, addressing, filter, status))
MAKER(SAMPLER, clCreateSamplerWithProperties, (cl_handle context, const void *properties, cl_int *status),
      (context, properties, status))

Hook *const hooks[] = {
    &clBuildProgram_hook,
    &clCompileProgram_hook,
    &clLinkProgram_hook,
    &clCreateKernel_hook,
    &clCreateKernelsInProgram_hook,
    &clCloneKernel_hook,
    &clSetKernelArg_hook,
    &clSetKernelArgSVMPointer_hook,
    &clEnqueueNDRangeKernel_hook,
    &clEnqueueTask_hook,
    &clCreateUserEvent_hook,
    &clSetUserEventStatus_hook,
    &clSVMAlloc_hook,
    &clCreateBuffer_hook,
    &clCreateBufferWithProperties_hook,
    &clCreateSubBuffer_hook,
    &clCreateImage_hook,
    &clCreateImage2D_hook,
    &clCreateImage3D_hook,
    &clCreateSampler_hook,
    &clCreateSamplerWithProperties_hook,
    NULL,
};
