/* YupX-65537 as a plain loop, to compare batch encryption with.
 * Reads the matrix, 15 round keys and the blocks as 32-bit words; writes the seconds and a sum. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { P = 65537, WORDS = 16, ROUNDS = 14, ALPHA = 205 };

static uint32_t matrix[WORDS][WORDS], keys[ROUNDS + 1][WORDS];

static void encrypt(uint32_t *x) {
    for (int i = 0; i < WORDS; i++) x[i] = (x[i] + keys[0][i]) % P;
    for (int round = 1; round <= ROUNDS; round++) {
        uint64_t y[WORDS];
        for (int i = 0; i < WORDS; i += 4) {
            uint64_t a = x[i], b = x[i + 1], c = x[i + 2], d = x[i + 3];
            for (int step = 0; step < 4; step++) {
                uint64_t fresh = (d + (P - a) * b + 2 * P - c - ALPHA) % P;
                d = c, c = b, b = a, a = fresh;
            }
            y[i] = a, y[i + 1] = b, y[i + 2] = c, y[i + 3] = d;
        }
        for (int i = 0; i < WORDS; i++) {
            uint64_t sum = keys[round][i];
            if (round == ROUNDS) sum += y[i];
            else for (int j = 0; j < WORDS; j++) sum += matrix[i][j] * y[j];
            x[i] = sum % P;
        }
    }
}

int main(int count, char **arguments) {
    size_t blocks = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    uint32_t *texts = malloc(blocks * WORDS * sizeof *texts);
    if (!texts || !fread(matrix, sizeof matrix, 1, stdin) || !fread(keys, sizeof keys, 1, stdin) ||
        fread(texts, WORDS * sizeof *texts, blocks, stdin) != blocks)
        return 1;
    clock_t start = clock();
    for (size_t block = 0; block < blocks; block++) encrypt(texts + block * WORDS);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    unsigned long long sum = 0;
    for (size_t i = 0; i < blocks * WORDS; i++) sum += texts[i];
    printf("%f %llu\n", seconds, sum);
    return 0;
}
