/* Generic pointers. The executor itself provides to_global, to_local and to_private. */

__attribute__((overloadable)) int __linefill_space_of(const generic void *p);
enum { in_private, in_global, in_constant, in_local };

uint get_fence(const generic void *p) {
    return __linefill_space_of(p) == in_local ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
