# Written by envkit. Do not edit. Install with: envkit create --target win-cpu
version: 1
metadata:
  content_hash:
    win-64: e2384a0dc8cf05d0d3327d2ab03add592be30c4ae9cf6b89933f619662be1edd
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - win-64
  sources:
  - ../environment.yml
  custom_metadata:
    created_by: envkit
    envkit_format: '1'
    envkit_digest: e2384a0dc8cf05d0d3327d2ab03add592be30c4ae9cf6b89933f619662be1edd
    envkit_target: '{"accelerator": "cpu", "base": "win-cpu", "channel": "stable", "name": "win-cpu", "platform": "win-64"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python 3.12.*"], "pip": ["accelerate", "datasets", "torch", "torchvision", "tqdm", "transformers", "wandb"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": null, "index": null, "reason": "PyPI''s wheel for win-64 is the CPU build", "source": "pypi", "variant": "cpu", "version": "2.16.0"}'
    envkit_miniforge: '{"sha256": "71cf9519087be74fa53021219ff292beb2fc05fa49e0bb6eb0e0b6b14fccbaab", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-Windows-x86_64.exe", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1"}'
package:
- name: bzip2
  version: 1.0.8
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/bzip2-1.0.8-h0ad9c76_10.conda
  hash:
    md5: c3301c058362f340100d91cd8be0393f
    sha256: 04767466ee9227c9c57ab2c6503e0149177d34111c7418d2f420297acb1eb229
  category: main
  optional: false
- name: ca-certificates
  version: 2026.10.18
  manager: conda
  platform: win-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/ca-certificates-2026.10.18-h4c7d964_0.conda
  hash:
    md5: 0416ef1932906ea53a4bdfb0d52e0710
    sha256: 98300e7f768f580eb903796888f20e456330169815a542c36996b2ed5369b4e3
  category: main
  optional: false
- name: libexpat
  version: 2.8.1
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/libexpat-2.8.1-hac47afa_1.conda
  hash:
    md5: ccc490c81ffe14181861beac0e8f3169
    sha256: 1a54d874addda73b6f7164d5f3905821277a1831bcc05edd74b3085391688571
  category: main
  optional: false
- name: libffi
  version: 3.7.0
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/libffi-3.7.0-h3d046cb_1.conda
  hash:
    md5: ceb38b0ba900847d8da4289c3c8e5708
    sha256: 613e8077c5cca5df7fe84ade7d5050301bee3c6c4c450ffe61d34a349ab4f11c
  category: main
  optional: false
- name: liblzma
  version: 5.8.3
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/liblzma-5.8.3-hfd05255_1.conda
  hash:
    md5: 880a0c8549479b198af21ba5dc49b109
    sha256: d36c4a1e1f80fd08e18a407e03622ff2f34dfdd022da6488ad19603dea19e6d5
  category: main
  optional: false
- name: libsqlite
  version: 3.53.4
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/libsqlite-3.53.4-hf5d6505_1.conda
  hash:
    md5: a72d495965b144bb7da033642d389047
    sha256: 0a45d7c0f20146fff787a106f8fa187872e309c70975ff8f0936e188914c26ad
  category: main
  optional: false
- name: libzlib
  version: 1.3.2
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/libzlib-1.3.2-hfd05255_3.conda
  hash:
    md5: 5d2ff29d465097458cc3ff6569151991
    sha256: 0629c2cc0404d3bb29d6baa7b4ba62da80797015e86de050db81ea5a07050527
  category: main
  optional: false
- name: openssl
  version: 3.6.4
  manager: conda
  platform: win-64
  dependencies:
    ca-certificates: ''
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/openssl-3.6.4-hf411b9b_0.conda
  hash:
    md5: 73cb1783f47c452be4c309430fbef89f
    sha256: 9dddb559ba49744d5d94092d8d13cb0567f5c3b3f439f3acf28433d1f4256acc
  category: main
  optional: false
- name: packaging
  version: '26.3'
  manager: conda
  platform: win-64
  dependencies:
    python: '>=3.9'
  url: envkit-conda://conda-forge/noarch/packaging-26.3-pyhc364b38_0.conda
  hash:
    md5: 936687ed80f295a1f5dbcf8bd34c252c
    sha256: c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044
  category: main
  optional: false
- name: pip
  version: 26.2.1
  manager: conda
  platform: win-64
  dependencies:
    python: '>=3.10,<3.13.0a0'
    setuptools: ''
    wheel: ''
  url: envkit-conda://conda-forge/noarch/pip-26.2.1-pyh8b19718_0.conda
  hash:
    md5: 77b6cf3b0689d9fc68561df0db9b856d
    sha256: c205bae42eb11b364fe3663a817cbcbc20a8ef544c6b2ff6f391013487117259
  category: main
  optional: false
- name: python
  version: 3.12.14
  manager: conda
  platform: win-64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    libexpat: '>=2.8.1,<3.0a0'
    libffi: '>=3.7.0,<3.8.0a0'
    liblzma: '>=5.8.3,<6.0a0'
    libsqlite: '>=3.53.4,<4.0a0'
    libzlib: '>=1.3.2,<2.0a0'
    openssl: '>=3.5.7,<4.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/python-3.12.14-hb12b558_0_cpython.conda
  hash:
    md5: 1948cdb3b317f50c8c8c4b6b96ce8a72
    sha256: 0911d8c3e93d5746e7cb1d8f76ba680aa7cbdf90a68dcd697e641e9f761642af
  category: main
  optional: false
- name: setuptools
  version: 84.0.0
  manager: conda
  platform: win-64
  dependencies:
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/setuptools-84.0.0-pyh332efcf_0.conda
  hash:
    md5: 62ac906f1cd582c6c264c95625cb9d6f
    sha256: 9e200ee5f9ff19a4d94e4b51c4856d53dec849f91032f345cf0c6bc3d51a7183
  category: main
  optional: false
- name: tk
  version: 8.6.13
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: envkit-conda://conda-forge/win-64/tk-8.6.13-h967ab96_4.conda
  hash:
    md5: dd9eb33c99d352b6356f86964d6040f7
    sha256: f19618a3a82cc483dacf1c70a30367ee7b0c7e71b90f1f80e14feff44fbd3688
  category: main
  optional: false
- name: tzdata
  version: 2026c
  manager: conda
  platform: win-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/tzdata-2026c-h151e31d_0.conda
  hash:
    md5: fcb489df604d100968b737f2cb6076c6
    sha256: b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8
  category: main
  optional: false
- name: ucrt
  version: 10.0.26100.0
  manager: conda
  platform: win-64
  dependencies: {}
  url: envkit-conda://conda-forge/win-64/ucrt-10.0.26100.0-h57928b3_0.conda
  hash:
    md5: 71b24316859acd00bdb8b38f5e2ce328
    sha256: 3005729dce6f3d3f5ec91dfc49fc75a0095f9cd23bab49efb899657297ac91a5
  category: main
  optional: false
- name: vc
  version: '14.5'
  manager: conda
  platform: win-64
  dependencies:
    vc14_runtime: '>=14.51.36247'
  url: envkit-conda://conda-forge/win-64/vc-14.5-ha367084_41.conda
  hash:
    md5: aa805b5522c2a98fa286e551a1f48546
    sha256: 35444c55a92e2f7f7ba26bc70f81e56e52344f7d064c0fd4b40a46a58517b79c
  category: main
  optional: false
- name: vc14_runtime
  version: 14.51.36247
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
    vcomp14: 14.51.36247 habf1de7_41
  url: envkit-conda://conda-forge/win-64/vc14_runtime-14.51.36247-habf1de7_41.conda
  hash:
    md5: ac5333bb3d429361f23adf704cc49a78
    sha256: 4e4cb599cdc41bf2109d1464c127b5bcbddf548ce3e322e612afb691338b48f8
  category: main
  optional: false
- name: vcomp14
  version: 14.51.36247
  manager: conda
  platform: win-64
  dependencies:
    ucrt: '>=10.0.20348.0'
  url: envkit-conda://conda-forge/win-64/vcomp14-14.51.36247-habf1de7_41.conda
  hash:
    md5: 350bb67a5c8e5f1c53347ac544ab6600
    sha256: 731e043390c9457299484d39e427221fc868a9249540a498a5a4f6456c7744d1
  category: main
  optional: false
- name: wheel
  version: 0.48.0
  manager: conda
  platform: win-64
  dependencies:
    packaging: '>=24.0'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/wheel-0.48.0-pyhd8ed1ab_0.conda
  hash:
    md5: 9a2124517bfd5d792e0f7b86eefdfeb8
    sha256: ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd
  category: main
  optional: false
- name: accelerate
  version: 1.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://accelerate/accelerate-1.16.0-py3-none-any.whl
  hash:
    sha256: 180885b6d7b05a19dc2dd6f722c5ce930f615e81e9e5f79d3ca910ddb9e6859e
  category: main
  optional: false
- name: annotated-doc
  version: 0.0.7
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://annotated-doc/annotated_doc-0.0.7-py3-none-any.whl
  hash:
    sha256: 6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6
  category: main
  optional: false
- name: annotated-types
  version: 0.8.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://annotated-types/annotated_types-0.8.0-py3-none-any.whl
  hash:
    sha256: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
  category: main
  optional: false
- name: anyio
  version: 4.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://anyio/anyio-4.16.0-py3-none-any.whl
  hash:
    sha256: c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026
  category: main
  optional: false
- name: certifi
  version: 2026.10.19.post1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://certifi/certifi-2026.10.19.post1-py3-none-any.whl
  hash:
    sha256: 1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2
  category: main
  optional: false
- name: charset-normalizer
  version: 3.5.3
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp312-cp312-win_amd64.whl
  hash:
    sha256: 40b2ba91f0851aa864994b3c7022e4d96d09026717e6a72e44410d6fb3a74a13
  category: main
  optional: false
- name: click
  version: 8.5.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://click/click-8.5.1-py3-none-any.whl
  hash:
    sha256: 8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37
  category: main
  optional: false
- name: colorama
  version: 0.4.6
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://colorama/colorama-0.4.6-py2.py3-none-any.whl
  hash:
    sha256: 4f1d9991f5acc0ca119f9d443620b77f9d6b33703e51011c16baf57afb285fc6
  category: main
  optional: false
- name: cwevals
  version: 0.0.1b3
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://cwevals/cwevals-0.0.1b3-py3-none-any.whl
  hash:
    sha256: 3ff43ebab38a553877da8951305924a39a6f30809aae7f567de9ed1104d7ef15
  category: main
  optional: false
- name: datasets
  version: 5.2.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://datasets/datasets-5.2.0-py3-none-any.whl
  hash:
    sha256: 4be9e2882caaf5db13eadc39e93f3da2a995187b99acebac1595bf6c58dfa927
  category: main
  optional: false
- name: dill
  version: 0.4.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://dill/dill-0.4.1-py3-none-any.whl
  hash:
    sha256: 1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d
  category: main
  optional: false
- name: distro
  version: 1.9.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://distro/distro-1.9.0-py3-none-any.whl
  hash:
    sha256: 7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2
  category: main
  optional: false
- name: filelock
  version: 4.7.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://filelock/filelock-4.7.0-py3-none-any.whl
  hash:
    sha256: 4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
  category: main
  optional: false
- name: fsspec
  version: 2026.9.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://fsspec/fsspec-2026.9.0-py3-none-any.whl
  hash:
    sha256: 8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
  category: main
  optional: false
- name: h11
  version: 0.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://h11/h11-0.16.0-py3-none-any.whl
  hash:
    sha256: 63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86
  category: main
  optional: false
- name: hf-xet
  version: 1.8.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://hf-xet/hf_xet-1.8.2-cp38-abi3-win_amd64.whl
  hash:
    sha256: 314b8ad7f03acfa754cbe42f4e3776da9b5f5e53ee833a5de529ed098cceaaa2
  category: main
  optional: false
- name: httpcore
  version: 1.0.9
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://httpcore/httpcore-1.0.9-py3-none-any.whl
  hash:
    sha256: 2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55
  category: main
  optional: false
- name: httpcore2
  version: 2.18.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://httpcore2/httpcore2-2.18.2-py3-none-any.whl
  hash:
    sha256: cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9
  category: main
  optional: false
- name: httpx
  version: 0.29.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://httpx/httpx-0.29.0-py3-none-any.whl
  hash:
    sha256: 6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1
  category: main
  optional: false
- name: httpx2
  version: 2.18.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://httpx2/httpx2-2.18.2-py3-none-any.whl
  hash:
    sha256: fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9
  category: main
  optional: false
- name: huggingface-hub
  version: 2.8.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://huggingface-hub/huggingface_hub-2.8.0-py3-none-any.whl
  hash:
    sha256: e70940e7dda7b2c49d5bfe521d380501322ba9b96c33745318ffd902793c5ad6
  category: main
  optional: false
- name: idna
  version: '3.22'
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://idna/idna-3.22-py3-none-any.whl
  hash:
    sha256: 31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4
  category: main
  optional: false
- name: jinja2
  version: 3.1.6
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://jinja2/jinja2-3.1.6-py3-none-any.whl
  hash:
    sha256: 85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
  category: main
  optional: false
- name: kernels
  version: 0.19.3
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://kernels/kernels-0.19.3-cp310-abi3-win_amd64.whl
  hash:
    sha256: 40d7cbfbd4f5a7de3c1f8dabcdabc78696cd5a11852ab8d71453a18524f41b2f
  category: main
  optional: false
- name: markdown-it-py
  version: 4.4.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://markdown-it-py/markdown_it_py-4.4.0-py3-none-any.whl
  hash:
    sha256: 54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad
  category: main
  optional: false
- name: markupsafe
  version: 3.0.4
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://markupsafe/markupsafe-3.0.4-cp312-cp312-win_amd64.whl
  hash:
    sha256: 11935df9bf455ed0c04eb87bcd720f02b1fe5e02128a9430f23aed6f93336fc7
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://mdurl/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: mpmath
  version: 1.3.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://mpmath/mpmath-1.3.0-py3-none-any.whl
  hash:
    sha256: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
  category: main
  optional: false
- name: multiprocess
  version: 0.70.19
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://multiprocess/multiprocess-0.70.19-py312-none-any.whl
  hash:
    sha256: 3a56c0e85dd5025161bac5ce138dcac1e49174c7d8e74596537e729fd5c53c28
  category: main
  optional: false
- name: networkx
  version: '3.7'
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://networkx/networkx-3.7-py3-none-any.whl
  hash:
    sha256: e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0
  category: main
  optional: false
- name: numpy
  version: 2.5.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://numpy/numpy-2.5.5-cp312-cp312-win_amd64.whl
  hash:
    sha256: 919eb420662b0b4ba34889df503f3d5329775b0c1d5f7e5f5af4fba8315b1e30
  category: main
  optional: false
- name: opentelemetry-api
  version: 1.46.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-api/opentelemetry_api-1.46.2-py3-none-any.whl
  hash:
    sha256: fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e
  category: main
  optional: false
- name: opentelemetry-exporter-otlp-proto-common
  version: 1.46.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-exporter-otlp-proto-common/opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl
  hash:
    sha256: 7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d
  category: main
  optional: false
- name: opentelemetry-proto
  version: 1.46.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-proto/opentelemetry_proto-1.46.2-py3-none-any.whl
  hash:
    sha256: 541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872
  category: main
  optional: false
- name: opentelemetry-sdk
  version: 1.46.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-sdk/opentelemetry_sdk-1.46.2-py3-none-any.whl
  hash:
    sha256: 97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6
  category: main
  optional: false
- name: opentelemetry-semantic-conventions
  version: 0.67b2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-semantic-conventions/opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl
  hash:
    sha256: aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5
  category: main
  optional: false
- name: pandas
  version: 3.1.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pandas/pandas-3.1.2-cp312-cp312-win_amd64.whl
  hash:
    sha256: 32a1b598e148b8c1ea028f3dc1324dd0d8f4d2850e968151638edf6efd31c276
  category: main
  optional: false
- name: pillow
  version: 13.0.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pillow/pillow-13.0.0-cp312-cp312-win_amd64.whl
  hash:
    sha256: ff3fe9eb621fbb9db4c4be33ab946f6bac5f98ab50ca8d3260503653656c961b
  category: main
  optional: false
- name: platformdirs
  version: 4.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://platformdirs/platformdirs-4.16.0-py3-none-any.whl
  hash:
    sha256: b1e850499b77dd0c1d949a34c72f54efa964c59e66eb94bcc9ea05ceeb33dc18
  category: main
  optional: false
- name: protobuf
  version: 7.37.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://protobuf/protobuf-7.37.1-cp310-abi3-win_amd64.whl
  hash:
    sha256: 95e9203bdda228df098d4edee78602d00d31939189cddebd488e2c3990834cc8
  category: main
  optional: false
- name: psutil
  version: 7.2.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://psutil/psutil-7.2.2-cp37-abi3-win_amd64.whl
  hash:
    sha256: eb7e81434c8d223ec4a219b5fc1c47d0417b12be7ea866e24fb5ad6e84b3d988
  category: main
  optional: false
- name: pyarrow
  version: 27.0.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pyarrow/pyarrow-27.0.0-cp312-cp312-win_amd64.whl
  hash:
    sha256: 8710545f7422c83fffd6e94483ecbdfb9e88d8dbf66c09aa6ba69c8d5c152f24
  category: main
  optional: false
- name: pydantic
  version: 2.14.4
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pydantic/pydantic-2.14.4-py3-none-any.whl
  hash:
    sha256: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
  category: main
  optional: false
- name: pydantic-core
  version: 2.50.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pydantic-core/pydantic_core-2.50.5-cp312-cp312-win_amd64.whl
  hash:
    sha256: baa107902f8e38011a5f79836d905eb6bfaac1d4b0bd09fc86509b711d0b09c8
  category: main
  optional: false
- name: pygments
  version: 2.21.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pygments/pygments-2.21.1-py3-none-any.whl
  hash:
    sha256: 25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6
  category: main
  optional: false
- name: python-dateutil
  version: 4.0.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://python-dateutil/python_dateutil-4.0.0-py3-none-any.whl
  hash:
    sha256: a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
  category: main
  optional: false
- name: pyyaml
  version: 6.0.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://pyyaml/pyyaml-6.0.5-cp312-cp312-win_amd64.whl
  hash:
    sha256: f570b8a68c24563f835c398a63114daabc93edac6d96500018bf944ebe6b3e17
  category: main
  optional: false
- name: regex
  version: 2026.12.23
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://regex/regex-2026.12.23-cp312-cp312-win_amd64.whl
  hash:
    sha256: e9ec1bc6e7321f303a6230d53cf82cc384addd89f23ddcba55833a58c52dadc6
  category: main
  optional: false
- name: requests
  version: 2.34.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://requests/requests-2.34.2-py3-none-any.whl
  hash:
    sha256: 2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0
  category: main
  optional: false
- name: rich
  version: 15.0.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://rich/rich-15.0.0-py3-none-any.whl
  hash:
    sha256: 33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb
  category: main
  optional: false
- name: safetensors
  version: 0.8.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://safetensors/safetensors-0.8.0-cp310-abi3-win_amd64.whl
  hash:
    sha256: 096ec1a98435df7beb08853bb5aa9081a84f23d0adc67ed1a0a10550f608373f
  category: main
  optional: false
- name: shellingham
  version: 1.5.4
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://shellingham/shellingham-1.5.4-py2.py3-none-any.whl
  hash:
    sha256: 7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686
  category: main
  optional: false
- name: sniffio
  version: 1.3.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://sniffio/sniffio-1.3.1-py3-none-any.whl
  hash:
    sha256: 2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://sympy/sympy-1.14.0-py3-none-any.whl
  hash:
    sha256: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
  category: main
  optional: false
- name: tokenizers
  version: 0.23.3
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://tokenizers/tokenizers-0.23.3-cp310-abi3-win_amd64.whl
  hash:
    sha256: 1f0823bb00c5fdc98e487354d54dd55a03848d61a1a0bf29a68c77f24f3b26c3
  category: main
  optional: false
- name: tomlkit
  version: 0.15.3
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://tomlkit/tomlkit-0.15.3-py3-none-any.whl
  hash:
    sha256: a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1
  category: main
  optional: false
- name: torch
  version: 2.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://torch/torch-2.16.0-cp312-cp312-win_amd64.whl
  hash:
    sha256: 72066914976cd55cb3a56e4f82674f01683fcfb1e53d3403565ee5720b93d893
  category: main
  optional: false
- name: torchvision
  version: 0.29.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://torchvision/torchvision-0.29.2-py3-none-win_amd64.whl
  hash:
    sha256: 5812c312d4401c3587a045fa4c6228d982ebc4faa9b472275d11afe5852e24f9
  category: main
  optional: false
- name: tqdm
  version: 4.70.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://tqdm/tqdm-4.70.2-py3-none-any.whl
  hash:
    sha256: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
  category: main
  optional: false
- name: transformers
  version: 5.27.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://transformers/transformers-5.27.1-py3-none-any.whl
  hash:
    sha256: fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8
  category: main
  optional: false
- name: truststore
  version: 0.10.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://truststore/truststore-0.10.5-py3-none-any.whl
  hash:
    sha256: 9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c
  category: main
  optional: false
- name: typer
  version: 0.29.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://typer/typer-0.29.5-py3-none-any.whl
  hash:
    sha256: 4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b
  category: main
  optional: false
- name: typing-extensions
  version: 4.16.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://typing-extensions/typing_extensions-4.16.0-py3-none-any.whl
  hash:
    sha256: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
  category: main
  optional: false
- name: typing-inspection
  version: 0.4.5
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://typing-inspection/typing_inspection-0.4.5-py3-none-any.whl
  hash:
    sha256: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
  category: main
  optional: false
- name: tzdata
  version: '2026.6'
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://tzdata/tzdata-2026.6-py2.py3-none-any.whl
  hash:
    sha256: 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
  category: main
  optional: false
- name: urllib3
  version: 2.8.1
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://urllib3/urllib3-2.8.1-py3-none-any.whl
  hash:
    sha256: 12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435
  category: main
  optional: false
- name: wandb
  version: 0.32.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://wandb/wandb-0.32.0-py3-none-win_amd64.whl
  hash:
    sha256: adfbff2b5d6c85ffb09b30451641087552b69bbd8f43ab632e70c3af0611f62b
  category: main
  optional: false
- name: xxhash
  version: 4.1.0
  manager: pip
  platform: win-64
  dependencies: {}
  url: envkit-pypi://xxhash/xxhash-4.1.0-cp312-cp312-win_amd64.whl
  hash:
    sha256: 0e687251ab499b3e6efaa0ed18e65a577d805ee59d7ac5347716489f6972b7ac
  category: main
  optional: false
