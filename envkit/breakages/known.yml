# Releases that broke what other packages relied on, though no metadata says so. Locking keeps them out,
# and the proof and `revive` name them as the cause of a failure.
#
# package, bound  The requirement that keeps the breaking release out.
# errors          Regular expressions for the errors that the release causes.
# fixed_in_torch  The first torch that does not suffer from it: for `any` system, and where one differs.
# source          Where the facts can be checked.
releases:
  numpy-2-abi:
    package: numpy
    bound: "<2"
    errors:
      - 'compiled using NumPy 1\.x'
      - '_ARRAY_API not found'
      - 'numpy\.dtype size changed'
      - 'numpy\.core\.multiarray failed to import'
    fixed_in_torch: {any: "2.3", win: "2.4.1"}
    source: NumPy's own error message; pytorch/pytorch#135013 for the Windows wheels

  numpy-2-names:
    package: numpy
    bound: "<2"
    errors:
      - 'removed in the NumPy 2\.0 release'
      - 'Unable to avoid copy while creating an array'
      - "cannot import name '(Inf|NaN|infty|float_|string_|product|alltrue)' from 'numpy'"
    source: NumPy's own error message

  numpy-builtin-aliases:
    package: numpy
    bound: "<1.24"
    errors:
      - "module 'numpy' has no attribute '(float|int|object|str|complex)'"
      - "cannot import name '(float|int|object|str|complex)' from 'numpy'"
    source: NumPy 1.23.5 has numpy.float, and 1.24.0 does not

  pkg-resources:
    package: setuptools
    bound: "<82"
    errors: ["No module named 'pkg_resources'"]
    source: the wheel of setuptools 81.0.0 has pkg_resources, and that of 82.0.0 does not

  # torch's cpp_extension imported `packaging` from pkg_resources.
  pkg-resources-packaging:
    package: setuptools
    bound: "<70"
    errors: ["cannot import name 'packaging' from 'pkg_resources'"]
    fixed_in_torch: {any: "2.2"}
    source: pkg_resources/__init__.py in the wheels of setuptools 69.5.1 and 70.0.0

  # Only conda's builds of torch link MKL dynamically.
  mkl-jit-symbols:
    package: mkl
    bound: "<2024.1"
    errors: ['undefined symbol: iJIT_\w+']
    fixed_in_torch: {any: "2.5"}
    source: pytorch/pytorch#123097

  torch-six:
    package: torch
    bound: "<2"
    errors: ["No module named 'torch\\._six'"]
    source: pytorch/pytorch#102410

  torchvision-functional-tensor:
    package: torchvision
    bound: "<0.17"
    errors: ["No module named 'torchvision\\.transforms\\.functional_tensor'"]
    source: the wheel of torchvision 0.16.2 has that module, and that of 0.17.0 does not

  torchaudio-backends:
    package: torchaudio
    bound: "<2.9"
    errors:
      - "module 'torchaudio' has no attribute '(AudioMetaData|list_audio_backends|[gs]et_audio_backend|info)'"
      - "No module named 'torchaudio\\.(backend|io|sox_effects)'"
    source: the wheel of torchaudio 2.8.0 has these, and that of 2.9.0 does not

  hub-cached-download:
    package: huggingface-hub
    bound: "<0.26"
    errors: ["cannot import name 'cached_download' from 'huggingface_hub'"]
    source: the wheel of huggingface-hub 0.25.2 exports that name, and that of 0.26.0 does not

  protobuf-descriptors:
    package: protobuf
    bound: "<3.21"
    errors: ['Descriptors cannot (not )?be created directly']
    source: protobuf's own error message, as in protocolbuffers/protobuf#10064

# Releases that use what some torches lack, though their metadata allows those. Locking keeps them apart.
#
# package, bound  The requirement that keeps those releases out.
# torch           The torches that they fail with.
# source          Where the facts can be checked.
need_a_later_torch:
  - package: transformers
    bound: "<5"
    torch: "<2.4"
    source: >-
      with torch 2.3.1, a rotary model such as Llama raises "torch.is_autocast_enabled() takes no arguments" in
      transformers 5.0.0, and runs in 4.57

  - package: diffusers
    bound: "<0.37"
    torch: "==2.4.*"
    source: >-
      with torch 2.4.1, importing AutoencoderKL raises in infer_schema in diffusers 0.37.0, and runs in 0.36.0.
      models/attention_dispatch.py gives torch.library.custom_op annotations as strings, from torch 2.4 on

# Modules that a later Python took out of the standard library.
# Source: `sys.stdlib_module_names` of Python 3.13 has none of them. Most are listed in PEP 594.
removed_from_python:
  [aifc, asynchat, asyncore, audioop, cgi, cgitb, chunk, crypt, distutils, formatter, imghdr, imp, lib2to3,
   mailcap, nntplib, parser, pipes, smtpd, sndhdr, sunau, symbol, telnetlib, uu, xdrlib]

# Attributes that a later NumPy removed. Code uses them as np.float, so no import statement shows the need.
# Source: the `numpy` module of NumPy 2.5 has none of them.
removed_from_numpy:
  [float, int, object, str, complex, Inf, Infinity, NaN, NINF, infty, float_, complex_, string_, unicode_,
   product, cumproduct, alltrue, sometrue, asfarray, asscalar, round_, mat, trapz, in1d]
