// The normal distribution function, by Abramowitz and Stegun's polynomial.
float normal_below(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

__kernel void black_scholes(__global const float *spots, __global const float *strikes, __global const float *years,
                            __global float *calls, __global float *puts, float rate, float volatility) {
    int i = get_global_id(0);
    float spot = spots[i], strike = strikes[i], t = years[i], spread = volatility * sqrt(t);
    float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float present = strike * exp(-rate * t), call = spot * normal_below(d) - present * normal_below(d - spread);
    calls[i] = call;
    puts[i] = call - spot + present;
}

float uniform(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}

__kernel void asian_paths(__global const uint *seeds, __global float *payoffs, int days, float drift, float shock) {
    uint state = seeds[get_global_id(0)] | 1;
    float price = 1, sum = 0;
    for (int day = 0; day < days; day++) {
        float radius = sqrt(-2 * log(uniform(&state)));
        price *= exp(drift + shock * radius * cos(6.2831853f * uniform(&state)));
        sum += price;
    }
    payoffs[get_global_id(0)] = fmax(sum / days - 1, 0.0f);
}

// One option a group, on a tree of 255 steps.
__kernel void binomial(__global const float *spots, __global float *prices, float up, float chance) {
    __local float values[2][256];
    int me = get_local_id(0);
    values[1][me] = fmax(spots[get_group_id(0)] * exp(up * (2 * me - 255)) - 1, 0.0f);
    for (int nodes = 255; nodes > 0; nodes--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int from = nodes & 1;
        if (me < nodes)
            values[1 - from][me] = chance * values[from][me + 1] + (1 - chance) * values[from][me];
    }
    if (me == 0)
        prices[get_group_id(0)] = values[0][0];
}
