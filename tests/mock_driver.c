// A stand-in for NVIDIA's driver, libcuda.so.1, under the real numba-cuda. It has two GPUs, whose
// memory is the host's. It tells a test of each module and launch, and runs no kernel.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, INVALID_VALUE, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { MAJOR = 75, MINOR = 76, POINTER_DEVICE = 9 };
enum { N_DEVICES = 2, MAX_CONTEXTS = 16 };

// Tests set these.
int mock_version = 13000;
int mock_capability = 90;
int mock_load_status = SUCCESS;
int mock_launch_status = SUCCESS;
void (*mock_on_launch)(const char *name, unsigned blocks, unsigned threads, void *stream,
                       void **parameters);
void (*mock_on_load)(const void *image);

// A context is its device's number plus one.
static _Thread_local intptr_t contexts[MAX_CONTEXTS];
static _Thread_local int depth;

// The second GPU's memory is one range of addresses.
static char second_memory[1 << 20];
static size_t second_used;

static int not_supported(void) { return NOT_SUPPORTED; }

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *is_missing) {
    void *own = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    *function = own ? own : (void *)not_supported;
    if (is_missing) *is_missing = 0;
    return SUCCESS;
}

int cuInit(unsigned flags) { return SUCCESS; }

int cuDriverGetVersion(int *version) {
    *version = mock_version;
    return SUCCESS;
}

int cuGetErrorName(int status, const char **name) {
    *name = "mock";
    return SUCCESS;
}

int cuGetErrorString(int status, const char **text) {
    *text = "mock";
    return SUCCESS;
}

// Devices and contexts.

int cuDeviceGetCount(int *count) {
    *count = N_DEVICES;
    return SUCCESS;
}

int cuDeviceGet(int *device, int number) {
    *device = number;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, size, "Mock GPU");
    return SUCCESS;
}

int cuDeviceGetUuid(char *uuid, int device) {
    memset(uuid, device, 16);
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == MAJOR   ? mock_capability / 10
             : attribute == MINOR ? mock_capability % 10
                                  : 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) {
    *context = device + 1;
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease(int device) { return SUCCESS; }

int cuCtxGetCurrent(intptr_t *context) {
    *context = contexts[depth];
    return SUCCESS;
}

int cuCtxPushCurrent(intptr_t context) {
    contexts[++depth] = context;
    return SUCCESS;
}

int cuCtxPopCurrent(intptr_t *context) {
    if (!depth) return INVALID_CONTEXT;
    *context = contexts[depth--];
    return SUCCESS;
}

int cuCtxSetCurrent(intptr_t context) {
    depth -= depth > 0;
    return context ? cuCtxPushCurrent(context) : SUCCESS;
}

int cuCtxGetDevice(int *device) {
    *device = contexts[depth] - 1;
    return depth ? SUCCESS : INVALID_CONTEXT;
}

int cuCtxSynchronize(void) { return depth ? SUCCESS : INVALID_CONTEXT; }

int cuStreamSynchronize(void *stream) { return SUCCESS; }

// Memory.

int cuMemGetInfo(size_t *available, size_t *total) {
    *available = *total = (size_t)80 << 30;
    return SUCCESS;
}

static int device_of(const char *pointer) {
    return (uintptr_t)pointer - (uintptr_t)second_memory < sizeof second_memory;
}

int cuMemAlloc(char **pointer, size_t size) {
    if (contexts[depth] == 1) {
        *pointer = calloc(size, 1);
        return SUCCESS;
    }
    *pointer = second_memory + second_used;
    second_used += size;
    return depth && second_used <= sizeof second_memory ? SUCCESS : INVALID_VALUE;
}

int cuMemFree(char *pointer) {
    free(device_of(pointer) ? NULL : pointer);
    return SUCCESS;
}

int cuPointerGetAttribute(int *value, int attribute, char *pointer) {
    *value = device_of(pointer);
    return pointer && attribute == POINTER_DEVICE ? SUCCESS : INVALID_VALUE;
}

int cuMemcpyHtoD(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    return SUCCESS;
}

int cuMemcpyDtoH(void *, const void *, size_t) __attribute__((alias("cuMemcpyHtoD")));
int cuMemcpyHtoDAsync(void *, const void *, size_t) __attribute__((alias("cuMemcpyHtoD")));
int cuMemcpyDtoHAsync(void *, const void *, size_t) __attribute__((alias("cuMemcpyHtoD")));

// Code. A function is its name.

int cuModuleLoadData(void **module, const void *image) {
    if (mock_on_load) mock_on_load(image);
    *module = malloc(1);
    return depth && !memcmp(image, "\177ELF", 4) ? mock_load_status : INVALID_VALUE;
}

int cuModuleGetFunction(char **function, void *module, const char *name) {
    *function = strdup(name);
    return SUCCESS;
}

int cuLaunchKernel(const char *name, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **parameters, void **extra) {
    if (mock_on_launch) mock_on_launch(name, blocks, threads, stream, parameters);
    return depth ? mock_launch_status : INVALID_CONTEXT;
}

// numba's own launches come through these.

int cuLibraryLoadData(void **library, const void *image) {
    return cuModuleLoadData(library, image);
}

int cuLibraryGetKernel(char **, void *, const char *) __attribute__((alias("cuModuleGetFunction")));

int cuKernelGetAttribute(int *value) {
    *value = 0;
    return SUCCESS;
}

int cuLibraryUnload(void *library) {
    free(library);
    return SUCCESS;
}

struct Launch {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared;
    void *stream;
};

int cuLaunchKernelEx(const struct Launch *how, const char *name, void **parameters, void **extra) {
    return cuLaunchKernel(name, how->grid[0], 1, 1, how->block[0], 1, 1, 0, how->stream, parameters,
                          extra);
}
