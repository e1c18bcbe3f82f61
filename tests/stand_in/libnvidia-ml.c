// NVML as nvml.h documents it. Each call answers from the file /.stand-in/nvml/GPU/KEY, or
// /.stand-in/nvml/KEY, which tests/e2e/machine_files.py writes. A line of it is one answer, and the last
// one repeats: text, numbers, "!STATUS" or "hang". Without the file, the call is not supported.
#include <stdio.h>

#include "stand_in.h"

#ifdef WITH_NVIDIA_HEADERS
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#else
typedef int nvmlReturn_t, nvmlEnableState_t, nvmlComputeMode_t, nvmlMemoryErrorType_t, nvmlEccCounterType_t,
    nvmlTemperatureSensors_t, nvmlGpuVirtualizationMode_t;
typedef struct nvmlDevice_st* nvmlDevice_t;
typedef struct {
    unsigned long long total, free, used;
} nvmlMemory_t;
typedef struct {
    unsigned pid;
    unsigned long long usedGpuMemory;
} nvmlProcessInfo_v1_t;
typedef struct {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
} nvmlPciInfo_t;
typedef struct {
    unsigned fieldId, scopeId;
    long long timestamp, latencyUsec;
    int valueType;
    nvmlReturn_t nvmlReturn;
    union {
        unsigned uiVal;
        unsigned long long ullVal;
    } value;
} nvmlFieldValue_t;
typedef struct {
    unsigned char clusterUuid[16];
    nvmlReturn_t status;
    unsigned cliqueId;
    unsigned char state;
} nvmlGpuFabricInfo_t;
typedef struct {
    unsigned version;
    unsigned char clusterUuid[16];
    nvmlReturn_t status;
    unsigned cliqueId;
    unsigned char state;
    unsigned healthMask;
} nvmlGpuFabricInfo_v2_t, nvmlGpuFabricInfoV_t;
#endif
CONSTANT(NVML_SUCCESS, 0);
CONSTANT(NVML_ERROR_UNINITIALIZED, 1);
CONSTANT(NVML_ERROR_INVALID_ARGUMENT, 2);
CONSTANT(NVML_ERROR_NOT_SUPPORTED, 3);
CONSTANT(NVML_ERROR_NOT_FOUND, 6);
CONSTANT(NVML_ERROR_INSUFFICIENT_SIZE, 7);
CONSTANT(NVML_ERROR_ARGUMENT_VERSION_MISMATCH, 25);
CONSTANT(NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, 230);
CONSTANT(NVML_VALUE_TYPE_UNSIGNED_INT, 1);
CONSTANT(NVML_MEMORY_ERROR_TYPE_UNCORRECTED, 1);
CONSTANT(NVML_VOLATILE_ECC, 0);
CONSTANT(nvmlGpuFabricInfo_v2, 0x2000024);
_Static_assert(sizeof(nvmlPciInfo_t) == 68 && sizeof(nvmlFieldValue_t) == 40 &&
                   sizeof(nvmlGpuFabricInfo_t) == 28 && sizeof(nvmlGpuFabricInfo_v2_t) == 36,
               "the layouts are nvml.h's");

#ifdef _WIN32
#define DRIVE "C:"
#else
#define DRIVE ""
#endif

enum { MAX_GPUS = 16, MAX_NUMBERS = 64 };
struct nvmlDevice_st {
    char unused;
};
static struct nvmlDevice_st gpus[MAX_GPUS], mig_instance;
static int initialised;

// The latest answer.
static char text[1024];
static unsigned long long numbers[MAX_NUMBERS];
static unsigned number_count;

static int earlier_calls(const char* path) {
    static struct {
        char path[64];
        int calls;
    } seen[MAX_GPUS * 32];
    int i = 0;
    while (seen[i].calls > 0 && strcmp(seen[i].path, path) != 0) ++i;
    strcpy(seen[i].path, path);
    return seen[i].calls++;
}

static nvmlReturn_t answer(nvmlDevice_t device, const char* key) {
    char path[64];
    if (device) {
        snprintf(path, sizeof path, DRIVE "/.stand-in/nvml/%d/%s", (int)(device - gpus), key);
    } else {
        snprintf(path, sizeof path, DRIVE "/.stand-in/nvml/%s", key);
    }
    FILE* file = fopen(path, "r");
    REQUIRE(file, NVML_ERROR_NOT_SUPPORTED);
    for (int line = earlier_calls(path); line >= 0 && fgets(text, sizeof text, file);) --line;
    fclose(file);
    text[strcspn(text, "\n")] = '\0';
    while (strcmp(text, "hang") == 0) sleep(1);
    REQUIRE(text[0] != '!', atoi(text + 1));
    memset(numbers, 0, sizeof numbers);
    char* rest = text;
    for (number_count = 0; *rest && number_count < MAX_NUMBERS; ++number_count)
        numbers[number_count] = strtoull(rest, &rest, 10);
    return NVML_SUCCESS;
}

#define ASK(device, key)                                 \
    do {                                                 \
        REQUIRE(initialised, NVML_ERROR_UNINITIALIZED);  \
        const nvmlReturn_t status = answer(device, key); \
        REQUIRE(status == NVML_SUCCESS, status);         \
    } while (0)

static nvmlReturn_t give_text(nvmlDevice_t device, const char* key, char* out, unsigned length) {
    ASK(device, key);
    REQUIRE(strlen(text) < length, NVML_ERROR_INSUFFICIENT_SIZE);
    strcpy(out, text);
    return NVML_SUCCESS;
}

#define GIVE_NUMBER(device, key, out) \
    ASK(device, key);                 \
    *out = numbers[0];                \
    return NVML_SUCCESS

nvmlReturn_t nvmlInit_v2(void) {
    if (answer(NULL, "init_seconds") == NVML_SUCCESS) sleep(numbers[0]);
    const nvmlReturn_t status = answer(NULL, "init");
    initialised += status == NVML_SUCCESS;
    return status;
}

nvmlReturn_t nvmlShutdown(void) {
    REQUIRE(initialised, NVML_ERROR_UNINITIALIZED);
    --initialised;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
    return give_text(NULL, "driver_version", version, length);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version) {
    GIVE_NUMBER(NULL, "cuda_version", version);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int* version) {
    return nvmlSystemGetCudaDriverVersion(version);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
    GIVE_NUMBER(NULL, "count", count);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
    ASK(NULL, "count");
    REQUIRE(index < numbers[0] && index < MAX_GPUS, NVML_ERROR_INVALID_ARGUMENT);
    ASK(&gpus[index], "handle");
    *device = &gpus[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
    return give_text(device, "name", name, length);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
    return give_text(device, "uuid", uuid, length);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* minor) {
    GIVE_NUMBER(device, "minor", minor);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
    ASK(device, "capability");
    *major = numbers[0];
    *minor = numbers[1];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
    ASK(device, "address");
    memset(pci, 0, sizeof *pci);
    sscanf(text, "%x:%x:%x", &pci->domain, &pci->bus, &pci->device);
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, "%04X:%02X:%02X.0", pci->domain & 0xffff,
             pci->bus & 0xff, pci->device & 0xff);
    snprintf(pci->busId, sizeof pci->busId, "%08X:%02X:%02X.0", pci->domain, pci->bus, pci->device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
    ASK(device, "memory");
    memory->total = numbers[0] << 20;
    memory->used = numbers[1] << 20;
    memory->free = memory->total - memory->used;
    return NVML_SUCCESS;
}

static nvmlReturn_t give_processes(nvmlDevice_t device, const char* key, unsigned* count,
                                   nvmlProcessInfo_v1_t* processes) {
    ASK(device, key);
    const unsigned room = *count;
    *count = number_count / 2;
    REQUIRE(*count <= room, NVML_ERROR_INSUFFICIENT_SIZE);
    for (unsigned i = 0; i < *count; ++i) {
        const unsigned long long mebibytes = numbers[2 * i + 1];
        processes[i].pid = numbers[2 * i];
        processes[i].usedGpuMemory = mebibytes == ~0ULL ? mebibytes : mebibytes << 20;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                  nvmlProcessInfo_v1_t* processes) {
    return give_processes(device, "processes", count, processes);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                   nvmlProcessInfo_v1_t* processes) {
    return give_processes(device, "graphics_processes", count, processes);
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
    GIVE_NUMBER(device, "compute_mode", mode);
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
    GIVE_NUMBER(device, "persistence", mode);
}

nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device, nvmlGpuVirtualizationMode_t* mode) {
    GIVE_NUMBER(device, "virtualization", mode);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
    ASK(device, "mig_mode");
    *current = numbers[0];
    *pending = numbers[1];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
    GIVE_NUMBER(device, "mig_slots", count);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
    ASK(device, "mig_instances");
    REQUIRE(index < numbers[0], NVML_ERROR_NOT_FOUND);
    *instance = &mig_instance;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* errors) {
    ASK(device, type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED ? "ecc_uncorrected" : "ecc_corrected");
    *errors = numbers[counter == NVML_VOLATILE_ECC ? 0 : 1];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
    ASK(device, "remapped_rows");
    *corrected = numbers[0];
    *uncorrected = numbers[1];
    *pending = numbers[2];
    *failed = numbers[3];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t* pending) {
    GIVE_NUMBER(device, "retired_pages_pending", pending);
}

// The call succeeds, and each field has a status of its own.
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* fields) {
    ASK(device, "fields");
    for (nvmlFieldValue_t* field = fields; field < fields + count; ++field) {
        field->nvmlReturn = field->fieldId == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION ? answer(device, "recovery")
                                                                                  : NVML_ERROR_NOT_SUPPORTED;
        if (field->nvmlReturn != NVML_SUCCESS) continue;
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
        field->value.uiVal = numbers[0];
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t* fabric) {
    ASK(device, "fabric");
    *fabric = (nvmlGpuFabricInfo_t){.state = numbers[0], .status = numbers[1]};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* fabric) {
    REQUIRE(fabric->version == nvmlGpuFabricInfo_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    ASK(device, "fabric_v2");
    const nvmlGpuFabricInfo_v2_t known = {
        .version = fabric->version, .state = numbers[0], .status = numbers[1], .healthMask = numbers[2]};
    memcpy(fabric, &known, sizeof known);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* active) {
    ASK(device, "nvlinks");
    REQUIRE(link < numbers[1], NVML_ERROR_INVALID_ARGUMENT);
    *active = link < numbers[0];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
    GIVE_NUMBER(device, "clock_reasons", reasons);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons) {
    GIVE_NUMBER(device, "clock_reasons", reasons);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned* celsius) {
    REQUIRE(sensor == 0, NVML_ERROR_INVALID_ARGUMENT);
    GIVE_NUMBER(device, "temperature", celsius);
}
