#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBERS 100
#define MAX_VALUE 1000000

static const char usage[] =
    "Usage: tally COMMAND [OPTION] < NUMBERS\n\n"
    "Commands:\n"
    "  sum      add the numbers\n"
    "  range    print the smallest and the largest\n"
    "  sort     print the numbers in order\n\n"
    "Options:\n"
    "  --hex       print in hexadecimal\n"
    "  -o FILE     write to a file\n"
    "  --help      print this text\n";

static int compare(const void *left, const void *right) {
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

static void print(FILE *out, const char *label, long value, int hex) {
    fprintf(out, "%s%s", label, value < 0 ? "-" : "");
    fprintf(out, hex ? "0x%lx\n" : "%ld\n", labs(value));
}

static int fail(const char *message, int code) {
    fprintf(stderr, "tally: %s\n", message);
    return code;
}

int main(int argc, char **argv) {
    const char *command = NULL, *path = NULL;
    long numbers[MAX_NUMBERS], total = 0;
    int hex = 0, count = 0;
    char word[32], *end;

    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "--help") == 0) return fputs(usage, stdout) < 0;
        if (strcmp(argv[at], "--hex") == 0) hex = 1;
        else if (strcmp(argv[at], "-o") == 0 && at + 1 < argc) path = argv[++at];
        else if (command == NULL) command = argv[at];
        else return fail("expected one command", 2);
    }
    if (command == NULL) return fail("expected one command", 2);
    while (scanf("%31s", word) == 1) {
        long value = strtol(word, &end, 10);
        if (end == word || end != word + strlen(word) || value > MAX_VALUE || value < -MAX_VALUE)
            return fail("not a number in range", 1);
        if (count == MAX_NUMBERS) return fail("too many numbers", 1);
        numbers[count++] = value;
        total += value;
    }
    if (count == 0) return fail("no numbers", 1);
    if (strcmp(command, "sum") && strcmp(command, "range") && strcmp(command, "sort"))
        return fail("no such command", 2);
    FILE *out = path ? fopen(path, "w") : stdout;
    if (out == NULL) return fail("cannot write the file", 1);
    qsort(numbers, count, sizeof *numbers, compare);
    if (strcmp(command, "sum") == 0) {
        print(out, "sum: ", total, hex);
    } else if (strcmp(command, "range") == 0) {
        print(out, "min: ", numbers[0], hex);
        print(out, "max: ", numbers[count - 1], hex);
    } else {
        for (int at = 0; at < count; at++) print(out, "", numbers[at], hex);
    }
    return 0;
}
