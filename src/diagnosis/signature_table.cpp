#include "diagnosis/signatures.h"

namespace trainingjob {

std::span<const SignatureGroup> signatureTable() {
  using enum Cause;
  using enum Evidence;
  // clang-format off
  static const std::vector<SignatureGroup> table = {
    // Mistakes whose text quotes the program, which may hold any word.
    {"Python", Permanent, Certain, {
      "^(NameError|SyntaxError|IndentationError|TabError|ModuleNotFoundError):", "^ImportError: cannot import name",
      "^AttributeError: module ", "^TypeError: .*unexpected keyword argument",
    }},
    {"argparse, absl, click", Permanent, Specific, {
      ": error: (unrecognized arguments|argument |the following arguments|ambiguous option|one of the arguments)",
      "FATAL Flags parsing error", "Unknown command line flag",
      "^Error: (No such (option|command)|Missing option|Invalid value for)",
    }},

    // Another task's error, passed on.
    {"JAX, TensorFlow", Transient, LostPeer, {
      "JAX distributed service detected fatal errors", "another task died", "Collective ops is aborted by",
      "Error reported from /job:",
    }},

    // Hardware.
    {"CUDA, cuDNN, NCCL", Hardware, Specific, {
      "(?i)uncorrectable (ECC|NVLink)", "(ECC|NVLINK)_UNCORRECTABLE", "cudaError(ECC|Nvlink)Uncorrectable",
      "(?i)double.bit ECC", "Invalid access of peer GPU memory over nvlink", "(?i)contained ECC error",
      "system not yet initialized", "CUDA_ERROR_(SYSTEM_NOT_READY|SYSTEM_DRIVER_MISMATCH|DEVICE_UNAVAILABLE)",
      "unsupported display driver / cuda driver combination", "busy or unavailable", "CUDA unknown error",
      "cuInit.*CUDA_ERROR_UNKNOWN", "CUDA driver initialization failed",
      "(?i)async event.*(port error|local catastrophic|device fatal)", "NET/IB : .*async fatal event: ",
      "Failed to bind NVLink SHARP",
    }},
    {"NVIDIA driver, NVML, container toolkit", Hardware, Specific, {
      R"(\bXid\b[ :(]+(PCI[^)]*\): )?(48|6[1-4]|74|79|9[245]|119|120|140)\b)", "fallen off the bus", "GPU is lost",
      "NVMLError_(GpuIsLost|Unknown|DriverNotLoaded)", "GPU requires re(set|start)",
      "Unable to determine the device handle", "NVML/RM version mismatch", "Driver/library version mismatch",
      "Failed to initialize NVML", "NVIDIA-SMI has failed",
      "nvidia-container-cli: (initialization|device|detection) error", R"(nvml\w+\(\S*\) failed)",
    }},
    {"ROCm, libtpu", Hardware, Specific, {
      "HW Exception by GPU", "GPU Hang", "hipErrorECCNotCorrectable", R"(SLICE_FAILURE_(CHIP|ICI|HBM)\w*)",
    }},

    // A full /dev/shm. A GPU kernel's shared memory is another thing.
    {"Triton, CUDA", Permanent, Specific, {
      "out of resource: shared memory", "uses too much shared data", "too many resources requested for launch",
    }},
    {"PyTorch, NCCL, MXNet, Python, DeepSpeed", SharedMemory, Specific, {
      "(out of|[Ii]nsufficient) shared memory", "killed by signal: Bus error",
      "unable to (write to|resize|mmap.{0,40}) file </torch_", "unable to allocate shared memory",
      "Error while creating shared memory segment", "(?i)failed to extend /dev/shm", "posix_fallocate failed",
      "No space left on device.*(/dev/shm|/psm_|/torch_)", "/dev/shm.*(No space left|too small)",
      "(?i)failed to (open|map) shared memory",
    }},

    // Out of memory.
    {"PyTorch, CUDA, cuBLAS, NCCL, ROCm, MXNet, CuPy", DeviceOutOfMemory, Specific, {
      "(?i)(CUDA|HIP|XPU|NPU|MPS backend|GPU) out of memory", R"((torch|cuda|cuda\.memory)\.OutOfMemoryError)",
      "(?i)(CUDA|HIP) (runtime |driver )?(error|failure).{0,30}out of memory", "CUDA_ERROR_OUT_OF_MEMORY",
      "cudaErrorMemoryAllocation", "hipErrorOutOfMemory", "CU(BLAS|DNN|SPARSE|SOLVER)_STATUS_ALLOC_FAILED",
      "CUFFT_ALLOC_FAILED", "cudaMalloc.{0,30}(failed|out of memory)", R"(CUDA(\])?: out of memory)",
      "Failed to CUDA calloc", "No executable batch size found", "No available memory for the cache blocks",
      "Memory allocation failed out of memory", "HSA_STATUS_ERROR_OUT_OF_RESOURCES",
    }},
    {"TensorFlow on a CPU", OutOfMemory, Specific, {
      "OOM when allocating .*by allocator (cpu|mklcpu)",
    }},
    {"TensorFlow, XLA", DeviceOutOfMemory, Specific, {
      "OOM when allocating", "Ran out of memory in memory space", "Out of memory (while trying to allocate|allocating)",
      "Exceeded hbm capacity", "Dst tensor is not initialized",
      ("(RESOURCE_EXHAUSTED|Resource exhausted|ResourceExhaustedError).*((?i:out of memory)|"
       "[Ff]ailed to allocate|(Attempting|Failed) to (allocate|reserve)|Error allocating device buffer)"),
      "^failed to allocate memory",
    }},
    {"Python, NumPy, PyTorch, C++, Arrow, Ray, Slurm", OutOfMemory, Specific, {
      "^MemoryError", "(Array|Arrow)MemoryError", "DefaultCPUAllocator: (can't allocate|not enough) memory",
      "std::bad_alloc", R"(\[Errno 12\] Cannot allocate memory)", R"(memory allocation of \d+ bytes failed)",
      "node running low on memory", R"(Detected \d+ oom.kill event)", R"(task \d+: Out Of Memory)",
      "container init was OOM-killed",
    }},

    // Mistakes that are reported in the words of a network failure.
    {"NCCL, PyTorch, OpenSSL, requests, gRPC", Permanent, Specific, {
      "Duplicate GPU detected", "Multiple Ranks are using the same GPU", "Detected mismatch between collectives",
      "CERTIFICATE_VERIFY_FAILED", "(Missing|Invalid)Schema", "message larger than max",
      R"([Ee]nvironment variable \w+ expected, but not set)", "device-side assert triggered", "CUDA_ERROR_ASSERT",
      "Assertion `.{0,80}(n_classes|srcSelectDimSize|out of bounds)",
    }},

    {"NCCL, gloo, libtpu, on a group that is set up wrongly", Permanent, Specific, {
      "(?i)no (socket|usable listening) interface found", "NET/Socket : no interface found",
      R"(ibv_(reg_mr|create_cq|create_qp)\w* failed.*Cannot allocate memory)", "Unable to find address for: ",
      R"(op\.preamble\.length <= op\.nbytes)", R"(TPU initialization failed: Invalid --)",
    }},

    // Storage and services that will be back.
    {"NFS, FUSE, Lustre", Transient, Specific, {
      "(?i)stale (NFS )?file handle", R"(\[Errno 107\])", "Input/output error", "Remote I/O error",
      "transport endpoint shutdown", "Host is down", R"(nfs: server \S+ not responding)", "No locks available",
      "Transport endpoint is not connected",
    }},
    {"The supervisor", Transient, Specific, {
      "trainingjob-supervisor: the command cannot start yet",
    }},
    {"HTTP clients", Transient, Specific, {
      R"(\b(408|429|499) Client Error)", R"(\b5\d\d Server Error)", "(?i)too many requests",
      "(?i)service ?(temporarily )?unavailable", "(?i)bad ?gateway", "(?i)gateway ?time-?out",
      "(?i)internal ?server ?error",
      (R"((?i)(HTTP(/[\d.]+)?|HttpError|ResponseError|status|response code|error code)[ _]?(error|code|)"
       R"(status)?[ :=',(]+(408|429|50[0234]|52\d)\b)"), R"(too many (429|5\d\d) error responses)",
      "(?i)rate.?limit(ed| exceeded| reached|Exceeded|Error)", "IncompleteRead", "ChunkedEncodingError",
      "RemoteDisconnected", "Server ?[Dd]isconnected", "ClientPayloadError", R"(ClientConnect(or|ion)\w*Error)",
      "ContentTooShortError", "(Read|Connect|Write|Pool|Server|Socket)Timeout", "Read timed out",
      R"((httpx|httpcore)\.(Connect|Read|Write|RemoteProtocol)Error)", "Max retries exceeded with url",
      "Connection (aborted|broken)", R"((requests|urllib3)\.exceptions\.(Connection|Protocol|Proxy)Error)",
      "EOF occurred in violation of protocol", "UNEXPECTED_EOF_WHILE_READING", "BAD_RECORD_MAC",
      "(handshake|read|write) operation timed out", "TLS handshake timeout",
      R"((curlCode: |curl: \(|libcurl code |CURL error \[)(6|7|18|28|35|52|55|56)\b)", "Timeout was reached",
      "(Couldn't|Could not) resolve host", "error sending request for url",
      R"(\bServerError\b)", "error decoding response body", "upstream connect error", "urlopen error timed out",
    }},
    {"S3 clients", Transient, Specific, {
      "Slow ?Down", "reduce your request rate",
      (R"(An error occurred \((5\d\d|429|InternalError|RequestTimeout|RequestTimeTooSkewed|Throttling\w*|)"
       R"(RequestLimitExceeded|ExpiredToken\w*)\))"),
      "AWS Error (NETWORK_CONNECTION|SLOW_DOWN|INTERNAL_FAILURE|SERVICE_UNAVAILABLE|THROTTLING|REQUEST_TIMEOUT)",
      "AWS Error REQUEST_TIME_TOO_SKEWED", "Could not connect to the endpoint URL",
      "(Read|Connect) timeout on endpoint", "Connection was closed before we received", "ResponseStreamingError",
      "RetriesExceededError", "We encountered an internal error", "CredentialRetrievalError",
    }},
    {"GCS and Azure clients", Transient, Specific, {
      R"(google\.\w+\.exceptions\.(RetryError|TransportError|DeadlineExceeded|ResourceExhausted|Aborted))",
      R"(All \d+ retry attempts failed)", R"(\bbackendError)", "DataCorruption",
      "Service(Request|Response)(Timeout)?Error", "ServerBusy", "The server is busy", "OperationTimedOut",
      "(Ingress|Egress) is over the account limit",
    }},
    {"Hugging Face, Weights & Biases", Transient, Specific, {
      "[Cc]ouldn't (connect to|reach) '", "LocalEntryNotFoundError", "(?i)check your (internet )?connection",
      "Consistency check failed", "CAS service error", "FSTimeoutError", "Connection error, and we cannot find",
      "Run initialization has timed out", "Error communicating with wandb",
    }},

    // Lost peers.
    {"gloo", Transient, LostPeer, {
      "Connection closed by (remote )?peer", "gloo::(Io|Timeout)Exception",
      "gloo/transport/.*(Read error|[Tt]imed out|reset by peer|Socket|writev?|connect)", "connectFullMesh failed",
      R"(Timed out waiting \d+ms for)", "Application timeout caused pair closure", "monitoredBarrier",
    }},
    {"NCCL, PyTorch", Transient, LostPeer, {
      "ncclRemoteError", "remote process exit", "Watchdog caught collective operation timeout",
      "NCCL communicator was aborted", "Some NCCL operations have failed or timed out", "watchdog got stuck",
      "(?i)dump signal", R"(ran for \d+ milliseconds before timing out)", "we are taking the entire process down",
      "Got completion (from peer|with error)", R"([Ss]ocket(StartConnect|Progress|PollConnect|FinalizeAccept)\w*:)",
      "IBV_WC_RETRY_EXC_ERR", "NCCL.{0,40}[Tt]imeout (at|in|detected)",
    }},
    {"PyTorch's store and rendezvous", Transient, LostPeer, {
      "Rendezvous(Closed|Connection|Timeout|State|GracefulExit)Error", "DistStoreError", "Socket Timeout",
      "client socket has (timed out|failed to connect)", "[Ff]ailed to recv, got",
      R"(Timed out (initializing process group|after \d+ seconds waiting for clients))", "wait timeout after",
      "connection to the C10d store has failed", "retrieving ncclUniqueId from", R"(connect\(\) timed out)",
    }},
    {"JAX, TensorFlow, libtpu, Horovod, MPI, XGBoost", Transient, LostPeer, {
      "(?i)(unavailable|deadline.?exceeded|aborted).*(coordination|/job:)", "(?i)heartbeat timeout",
      "stopped sending heartbeats", "(?i)barrier (timed out|failed)", "different incarnation",
      "Failed to send RPC to coordination", R"(/tensorflow\.CoordinationService/)", "from remote target /job:",
      "PSUnavailableError", R"(GetKeyValue\(\) timed out)", "Horovod has been shut down", "HorovodInternalError",
      "(ORTE|PRTE) has lost communication", "MPI_ERR_PROC_FAILED", "Failed to connect to (the )?tracker",
      "Timeout waiting for the tracker", "SLICE_FAILURE_",
    }},
    {"Ray", Transient, LostPeer, {
      "NodeDiedError", "its node has died", "ActorUnavailableError", "OwnerDiedError", "ObjectLostError",
      "Failed to connect to (the )?GCS", "The actor's node was terminated",
    }},
    {"PyTorch, ps-lite", Transient, Specific, {
      "(?i)address already in use", "EADDRINUSE", "bind failed",
    }},
    {"gRPC, sockets, resolvers", Transient, Connection, {
      "(?i)connection (reset|refused|timed out)", "Connection(Reset|Refused|Aborted)?Error", "Broken ?[Pp]ipe",
      "No route to host", "Software caused connection abort", "Network is (unreachable|down)", "DistNetworkError",
      "Name or service not known", "Temporary failure in name resolution", "No address associated with hostname",
      "host not found", "gaierror", "DNS resolution failed", "i/o timeout", R"(\bUNAVAILABLE\b)",
      "Unavailable(Error|:)", "DEADLINE_EXCEEDED", "Deadline ?[Ee]xceeded", R"(grpc_status"?:(4|14)\b)",
      "Socket closed", "failed to connect to all addresses", R"(\bAbortedError)",
      "RST_STREAM", "GOAWAY", R"(\[Errno 110\])",
    }},
    {"Python", Transient, Specific, {
      R"(^([\w.]+\.)?TimeoutError)", R"(socket\.timeout)", "DataLoader timed out after", R"(filelock\S*Timeout)",
    }},

    // What reads like a mistake, and is as often a race between ranks or a moment without credentials.
    {"Python, Hugging Face, vLLM", Unknown, Specific, {
      "^(FileNotFound|OS|Permission)Error: .*' -> '", "^(FileNotFound|OS)Error: .*[-/._]cache[-/._]",
      R"(does not appear to have a file named \S+-\d+-of-\d+)", "(?i)(another|other) process", "Text file busy",
    }},
    {"Cloud clients", Unknown, Specific, {
      "Unable to locate credentials", "DefaultCredentialsError", "CredentialUnavailableError",
    }},

    // Mistakes in the program, its image, its input or its rights.
    {"HTTP, S3, GCS, Azure and Hugging Face clients", Permanent, Specific, {
      R"(\b40[0134] Client Error)",
      R"((?i)(HTTP|HttpError|ResponseError|status|response code|returned error)[ _]?(error|code)?[ :=',(]+40[0134]\b)",
      R"(\b40(1:? Unauthorized|3:? Forbidden|4:? Not Found))",
      R"(An error occurred \((40[0134]|Invalid\w+|SignatureDoesNotMatch)\))", "AccessDenied", "Access [Dd]enied",
      "ACCESS_DENIED", "NoSuch(Key|Bucket)", "NO_SUCH_(KEY|BUCKET)", "RESOURCE_NOT_FOUND",
      "ParamValidationError",
      R"(exceptions\.(Forbidden|NotFound|Unauthorized|Unauthenticated|BadRequest|InvalidArgument))",
      "invalid_grant", R"(does not have storage\.\w+)", "PERMISSION_DENIED",
      "PermissionDenied", "UNAUTHENTICATED", "Authorization(PermissionMismatch|Failure)",
      "Authentication(Failed|Error)", "(Blob|Container)NotFound",
      "(Repository|Revision|Entry|Dataset|DataFiles|Resource)NotFoundError", "(?i)gated ?repo", "HFValidationError",
      "is not a valid model identifier", "does not appear to have a file named", "(?i)api.key not configured",
    }},
    {"The kernel, shells, the loader, runc, pip", Permanent, Specific, {
      "No space left on device", "Disk quota exceeded", "Read-only file system", "[Pp]ermission denied",
      "File name too long", "Argument list too long", "(?i)exec format error", "command not found",
      "sh: .*: not found$",
      "sh: .*(No such file or directory|[Ss]yntax error|unbound variable|[Cc]an't open|cannot open|bad interpreter)",
      "can't open file '", "No module named ", "executable file not found", "exec[: ].*no such file or directory",
      "chdir to cwd", "error while loading shared libraries", "cannot open shared object file", "undefined symbol",
      R"(version `\w+_[\d.]+' not found)", "nvidia-container-cli: requirement error",
      "Could not open requirements file", "ResolutionImpossible",
    }},
    {"PyTorch", Permanent, Specific, {
      "shapes cannot be multiplied", "(?i)(size|shape|dimension|dtype)s? mismatch",
      "must match the (size|existing size)", "Sizes of tensors must match", "is invalid for input of size",
      "stack expects ", "Expected all tensors to be on the same device",
      "[Ee]xpected (scalar type|object of|m1 and m2|mat1 and mat2)", "(must|should) (have|be) the same (dtype|type)",
      R"(Input type \()", "Given (groups=|input size|normalized_shape)", "not implemented for '",
      "does not require grad and", "modified by an inplace operation", "backward through the graph a second time",
      "only for scalar outputs", R"(Error\(s\) in loading state_dict)", "Expected to have finished reduction",
      "Expected to mark a variable ready only once", "DDP expects same model", "invalid device (ordinal|function)",
      "no kernel image is available", "not compiled with CUDA", "Cannot re-initialize CUDA in forked",
      "Weights only load failed", "Default process group has not been initialized", "doesn't have NCCL built in",
      "ncclInvalid(Usage|Argument)", "resize storage that is not resizable", "out of (range|bounds) for",
      "Cannot copy out of meta tensor", "view size is not compatible", "can't be cast to the desired",
      "Attempting to unscale FP16",
      "^RuntimeError: (Expected|expected|Found dtype|Can't call numpy|Could not infer dtype)",
      "Boolean value of Tensor", "cannot be converted to Scalar", "target tensor expected", "cannot reshape",
      "a leaf Variable that requires grad", "Kernel size can't be greater", "finished its bootstrapping phase",
      "CUDA error: invalid configuration argument", "does not have a deterministic implementation",
      "returned nan values in its", "only supports Ampere", "Ninja is required", "Parent directory .* does not exist",
    }},
    {"TensorFlow, JAX, MXNet, XGBoost", Permanent, Specific, {
      "Incompatible shapes", "Matrix size-incompatible", "Input to reshape is a tensor", R"(is not in \[0, \d)",
      "outside the valid range of", "not found in checkpoint", "Failed to find any matching files",
      "File system scheme '", "Op type not registered", "No OpKernel was registered", "must be broadcastable",
      "Loaded runtime CuDNN library",
      R"((jax|flax)\.errors\.(Tracer|Concretization|UnexpectedTracer|Scope|NonConcrete))", "Shape inconsistent",
      "Error in operator ", "label must be in ",
    }},
    {"DeepSpeed, Lightning, Hydra, Transformers, pydantic", Permanent, Specific, {
      "loss scale already at minimum", "MisconfigurationException", "CUDAMismatchException", "Error building extension",
      R"(^(omegaconf|hydra)\.errors\.(Config|Missing|Interpolation|Override|Validation))", "Could not override '",
      "^Cannot find primary config", "validation errors? for ", R"(^yaml\.\w+\.\w+Error)",
      "not used by the HfArgumentParser", "DeepSpeedConfigError",
    }},

    // Failures that do not say why.
    {"PyTorch, CUDA, NCCL, TensorFlow", Unknown, Symptom, {
      "exited unexpectedly", "killed by signal", "unhandled cuda error", "ncclUnhandledCudaError",
      "illegal (memory access|instruction)", "unspecified launch failure", "CUDA error:", "CU(DNN|BLAS)_STATUS_",
      "CUDA_ERROR_", "Failed to get convolution algorithm", "Unable to find a valid cuDNN algorithm",
      "DNN library (is not found|initialization failed)", R"(Blas \w+ launch failed)", "BrokenProcessPool",
    }},

    // These depend on the node, so another may do.
    {"CUDA, PyTorch, JAX", Unknown, Symptom, {
      "(?i)no (CUDA GPUs are|CUDA-capable device|NVIDIA driver|GPUs? (found|available|detected)|supported gpu backend)",
      "(?i)(CUDA|GPU) (is )?(not |un)available", R"(is_available\(\))", "driver version is insufficient",
      "NVIDIA driver on your system is too old", "Unable to initialize backend", "doesn't support bf16/gpu",
      "forward compatibility was attempted on non supported HW",
    }},
    {"NCCL", Transient, Symptom, {
      "unhandled system error", "ncclSystemError", "ncclInternalError", "communicator encountered a fatal error",
    }},
    {"The kernel", SharedMemory, Symptom, {
      "Bus error", "SIGBUS", R"((exitcode *:|return code =) -7\b)",
    }},

    // A torn download or save reads like bad input, and a signal like an error.
    {"Python, PyTorch, safetensors, TensorFlow, Hugging Face", Unknown, Symptom, {
      "JSONDecodeError", "UnpicklingError", "EOFError", "BadZipFile", "PytorchStreamReader failed",
      "Error while deserializing header", "DataLossError", "(?i)truncated", "(?i)unexpected (EOF|end of|pos)",
      "(?i)(checksum|crc|md5|net::sha256|hash).{0,30}(mismatch|fail|not match|invalid)", R"(NonMatching\w+Error)",
      R"(Can't load (the )?\w+ (for|of|from))", "KeyboardInterrupt", "SignalException", "SIGTERM", "(?i)preempt",
      R"((?i)\btimed out)", "(?i)try again", "(?i)temporar(y|ily)", R"((?i)after \d+ (retries|attempts|tries))",
      "(?i)(failed|unable|could not|couldn't|cannot) (to )?(connect|download|fetch|reach)",
      "(?i)connection (error|closed|lost|failed)", "Device or resource busy", "Too many open files",
      "I/O operation on closed file", "FileExistsError", "Directory not empty",
      "CancelledError", "Error executing an HTTP request", "(?i)corrupt", "File reconstruction error",
    }},
    {"Python, TensorFlow, XLA", Permanent, TypeOnly, {
      (R"(^([\w.]+\.)?(Value|Type|Key|Index|Attribute|Assertion|Import|UnboundLocal|ZeroDivision|)"
       R"(NotImplemented|Recursion|Overflow|Lookup|FloatingPoint)Error\b)"),
      (R"(^([\w.]+\.)?(FileNotFound|Permission|IsADirectory|NotADirectory|Unicode\w+|Pickling|Parser|)"
       R"(EmptyData|UnidentifiedImage|Axis|Validation|Usage|PackageNotFound|Argument|UFunc\w+)Error\b)"),
      R"(^([\w.]+\.)?(InvalidArgument|NotFound|Unimplemented|OperatorNotAllowedInGraph)Error\b)",
      "RuntimeError: (INVALID_ARGUMENT|UNIMPLEMENTED)", R"(^pyarrow\.lib\.Arrow(Invalid|TypeError))", R"(^cv2\.error)",
      ("^(OSError|IOError|RuntimeError|Exception): .*(No such file or directory|does not exist|"
       "[Nn]ot supported|[Uu]nsupported|must (be|have|match)|only supports?|is required|requires )"),
    }},
  };
  // clang-format on
  return table;
}

}  // namespace trainingjob
