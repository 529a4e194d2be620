// A made-up CUDA driver that records what its linker is given. Like the real one, it keeps the
// pointers that it is given, writes through them later, and owns the image that it returns. It reads
// all of them again in cuLinkDestroy, so that valgrind sees any that was freed too early.
//
// Build with -DWITHOUT_CONTEXT_IDS for a driver of CUDA 11, which has no cuCtxGetId.

#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, INVALID_PTX = 218, CONTEXT_IS_DESTROYED = 709 };
enum {
    THREADS_PER_BLOCK = 1,
    WALL_TIME = 2,
    INFO_LOG = 3,
    ERROR_LOG = 5,
    KERNEL_NAMES = 25,
    VARIABLE_NAMES = 27,
};

// What the tests call.

static char record[1 << 16];

const char* recorded(void) { return record; }

static void note(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t used = strlen(record);
    vsnprintf(record + used, sizeof record - used, format, arguments);
    va_end(arguments);
}

typedef struct {
    const char* name;
    unsigned long long id; // 0 once it is destroyed
} Context;

static Context primary = {"primary", 0}, own = {"own", 0};
static int primary_references;
static unsigned long long last_id;
static __thread Context* stack[8];
static __thread int depth;

static Context* current(void) { return depth ? stack[depth - 1] : NULL; }

// Every context that a caller creates has the same address, as a real one may.
void create_own_context(void) {
    own.id = ++last_id;
    stack[0] = &own;
    depth = 1;
}

void use_primary_context(void) {
    if (primary_references++ == 0) primary.id = ++last_id;
    stack[0] = &primary;
    depth = 1;
}

void reset_primary_context(void) { primary.id = ++last_id; }

int count_primary_references(void) { return primary_references; }

// Devices and contexts.

int cuInit(unsigned flags) { return 0; }

int cuDeviceGet(int* device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDevicePrimaryCtxRetain(Context** context, int device) {
    if (primary_references++ == 0) primary.id = ++last_id;
    *context = &primary;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    if (--primary_references == 0) primary.id = 0;
    return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
    *flags = 0;
    *active = primary_references > 0;
    return 0;
}

int cuCtxGetCurrent(Context** context) {
    *context = current();
    return 0;
}

int cuCtxGetDevice(int* device) {
    *device = 0;
    return current() ? 0 : INVALID_CONTEXT;
}

#ifndef WITHOUT_CONTEXT_IDS
int cuCtxGetId(Context* context, unsigned long long* id) {
    *id = context->id;
    return context->id ? 0 : CONTEXT_IS_DESTROYED;
}
#endif

int cuCtxPushCurrent_v2(Context* context) {
    stack[depth++] = context;
    return 0;
}

int cuCtxPopCurrent_v2(Context** context) {
    *context = stack[--depth];
    return 0;
}

// The linker.

typedef struct {
    unsigned count;
    int* options;
    void** values;
} Options;

typedef struct {
    const char* name;
    const char* data; // null for a file
    size_t size;
    Options options;
} Input;

typedef struct {
    Options options;
    Input inputs[8];
    int input_count;
    unsigned long long context_id;
    pthread_t thread;
    char* image;
} Link;

// Starts a call's line, and complains of anything that would upset the real driver.
static void begin(const char* call, Link* link) {
    note("%s", call);
    if (!current() || current()->id != link->context_id) note(" IN ANOTHER CONTEXT");
    if (!pthread_equal(pthread_self(), link->thread)) note(" ON ANOTHER THREAD");
}

static void note_options(Options options) {
    for (unsigned index = 0; index < options.count; index++) {
        int option = options.options[index];
        if (option == INFO_LOG || option == ERROR_LOG) {
            note(" %d=buffer", option);
        } else if (option == KERNEL_NAMES || option == VARIABLE_NAMES) {
            note(" %d=", option);
            const char** names = options.values[index];
            for (uintptr_t name = 0; name < (uintptr_t)options.values[index + 1]; name++) {
                note("<%s>", names[name]);
            }
        } else {
            note(" %d=%lu", option, (unsigned long)options.values[index]);
        }
    }
}

static void** word_of(Options options, int option) {
    for (unsigned index = 0; index < options.count; index++) {
        if (options.options[index] == option) return &options.values[index];
    }
    return NULL;
}

// Fills the whole buffer, with no NUL if the text is too long, and writes the length back.
static void write_log(Link* link, int buffer_option, const char* text) {
    void** size = word_of(link->options, buffer_option + 1);
    strncpy(*word_of(link->options, buffer_option), text, (uintptr_t)*size);
    *(unsigned*)size = strnlen(text, (uintptr_t)*size);
}

static void double_threads_per_block(Options options) {
    void** threads = word_of(options, THREADS_PER_BLOCK);
    if (threads) *(unsigned*)threads *= 2;
}

int cuLinkCreate_v2(unsigned count, int* options, void** values, Link** out) {
    if (!current()) return INVALID_CONTEXT;
    Link* link = calloc(1, sizeof *link);
    link->options = (Options){count, options, values};
    link->context_id = current()->id;
    link->thread = pthread_self();
    note("create in %s:", current()->name);
    note_options(link->options);
    note("\n");
    *out = link;
    return 0;
}

static int add(Link* link, int type, Input input) {
    link->inputs[link->input_count++] = input;
    note(" type %d, %s:", type, input.name);
    note_options(input.options);
    note("\n");
    if (input.data && strstr(input.data, "refuse me")) {
        write_log(link, ERROR_LOG, "the input was refused");
        return INVALID_PTX;
    }
    return 0;
}

int cuLinkAddData_v2(Link* link, int type, const char* data, size_t size, const char* name,
                     unsigned count, int* options, void** values) {
    begin("add data", link);
    note(" of %zu bytes, %zu before a NUL,", size, strlen(data));
    return add(link, type, (Input){name, data, size, {count, options, values}});
}

int cuLinkAddFile_v2(Link* link, int type, const char* path, unsigned count, int* options,
                     void** values) {
    begin("add file", link);
    return add(link, type, (Input){path, NULL, 0, {count, options, values}});
}

// The image is the text of the inputs that came from memory.
int cuLinkComplete(Link* link, void** image, size_t* size) {
    begin("complete", link);
    note("\n");
    link->image = calloc(1, 1024);
    for (int index = 0; index < link->input_count; index++) {
        Input input = link->inputs[index];
        if (input.data) strncat(link->image, input.data, input.size);
        double_threads_per_block(input.options);
    }
    double_threads_per_block(link->options);
    *(float*)word_of(link->options, WALL_TIME) = 250.0f;
    write_log(link, INFO_LOG, "all is linked");
    *image = link->image;
    *size = strlen(link->image);
    return 0;
}

int cuLinkDestroy(Link* link) {
    begin("destroy", link);
    note(", still holding:");
    note_options(link->options);
    note(" '%.1s'", *word_of(link->options, INFO_LOG));
    note(" '%.1s'", *word_of(link->options, ERROR_LOG));
    for (int index = 0; index < link->input_count; index++) {
        Input input = link->inputs[index];
        note(" [%s %s", input.name, input.data ? input.data : "");
        note_options(input.options);
        note("]");
    }
    note("\n");
    if (link->image) memset(link->image, '#', strlen(link->image));
    free(link->image);
    free(link);
    return 0;
}
