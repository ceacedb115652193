# Written by envkit. Do not edit. Install with: envkit create --target linux-cpu
version: 1
metadata:
  content_hash:
    linux-64: 660c59cb5d842e2e1fc12b08ed808f469e61d177dc8450f528dc19745e5e51ad
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-64
  sources:
  - ../environment.yml
  custom_metadata:
    created_by: envkit
    envkit_format: '1'
    envkit_digest: 660c59cb5d842e2e1fc12b08ed808f469e61d177dc8450f528dc19745e5e51ad
    envkit_target: '{"accelerator": "cpu", "base": "linux-cpu", "channel": "stable", "glibc": "2.28", "name": "linux-cpu", "platform": "linux-64", "source": "conda-forge"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python 3.12.*"], "pip": ["accelerate", "datasets", "torch", "torchvision", "tqdm", "transformers", "wandb"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": "2.16 is out, but conda-forge has nothing newer that fits", "index": null, "reason": "the target says source: conda-forge", "source": "conda-forge", "variant": "cpu", "version": "2.13.0"}'
    envkit_needs: '{"glibc": "2.28"}'
    envkit_miniforge: '{"sha256": "281b0ac7d550802efc81af633225a5e6116d29ae72f3ab4eae7168c3931a4c05", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-Linux-x86_64.sh", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1"}'
package:
- name: _openmp_mutex
  version: '4.5'
  manager: conda
  platform: linux-64
  dependencies:
    llvm-openmp: '>=9.0.1'
  url: envkit-conda://conda-forge/linux-64/_openmp_mutex-4.5-8_kmp_llvm.conda
  hash:
    md5: b4d1b93dd1dab4eea23395fd5e5b357d
    sha256: b8de006376660eb12c7fc40803c97e1480bf4bc1253f0d59694b12f81b52fe14
  category: main
  optional: false
- name: bzip2
  version: 1.0.8
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/bzip2-1.0.8-hda65f42_10.conda
  hash:
    md5: e675fabcf81499adc7edf58124fb1e01
    sha256: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96
  category: main
  optional: false
- name: ca-certificates
  version: 2026.10.18
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda
  hash:
    md5: f9f6a9cf041f31438b034dac016e6429
    sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159
  category: main
  optional: false
- name: cpython
  version: 3.12.15
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.12,<3.13.0a0'
    python_abi: '* *_cp312'
  url: envkit-conda://conda-forge/noarch/cpython-3.12.15-py312hd8ed1ab_2.conda
  hash:
    md5: 34ff082ed834c6a62f4b11f877820c1d
    sha256: 69444bf2d39b7385194cf3481ed1910f39a5d0c86c8f6ca3884e761f6e6dedee
  category: main
  optional: false
- name: filelock
  version: 4.2.0
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.11'
  url: envkit-conda://conda-forge/noarch/filelock-4.2.0-pyhd8ed1ab_0.conda
  hash:
    md5: 46429a2b4fd06a71dbc4ff6cbebc969d
    sha256: d403ff057b7b3368008636a2695b579a6e3afbfc6c08af62fe3bf33394a212ce
  category: main
  optional: false
- name: fmt
  version: 12.1.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-64/fmt-12.1.0-h76c4fd7_1.conda
  hash:
    md5: a70bb6d42ad121aef456e0007e92bed6
    sha256: 25d14a197601fdd616f2e501431b52887e69b31e7defbc1679381d718357ceb7
  category: main
  optional: false
- name: fsspec
  version: 2026.9.0
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.11'
  url: envkit-conda://conda-forge/noarch/fsspec-2026.9.0-pyhd8ed1ab_0.conda
  hash:
    md5: 42de5cd170647599a84f468a42fabb89
    sha256: 7d17272012e7479ba58f8a72b522d3e88e6837a04a111a278ff417aa82364255
  category: main
  optional: false
- name: giflib
  version: 5.2.2
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/giflib-5.2.2-ha257d8a_1.conda
  hash:
    md5: bd7c3a8586ed0101f094962100d30a63
    sha256: 3611c5d605cd56017704e6c01c7bd849e74a656a546d4c49d655fde49ddfeecc
  category: main
  optional: false
- name: gmp
  version: 6.3.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-64/gmp-6.3.0-hfd2156b_3.conda
  hash:
    md5: 576e32739f323438bf69ab006c21be7b
    sha256: f36c336efc874f346a53a9011f67e997f9faac505562cc18c13b6d399cfe61c7
  category: main
  optional: false
- name: gmpy2
  version: 2.3.2
  manager: conda
  platform: linux-64
  dependencies:
    gmp: '>=6.3.0,<7.0a0'
    libgcc: '>=15'
    mpc: '>=1.4.0,<2.0a0'
    mpfr: '>=4.2.2,<5.0a0'
    python: ''
    python_abi: 3.12.* *_cp312
  url: envkit-conda://conda-forge/linux-64/gmpy2-2.3.2-py312h04c1168_0.conda
  hash:
    md5: 8fb83797f9c8c8924bf43fe80fd84719
    sha256: 6658cdf58143e27c3e861245e6eb7770bc7395092e88f47430710478b7f9102f
  category: main
  optional: false
- name: jinja2
  version: 3.1.6
  manager: conda
  platform: linux-64
  dependencies:
    markupsafe: '>=2.0'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/jinja2-3.1.6-pyhcf101f3_1.conda
  hash:
    md5: 04558c96691bed63104678757beb4f8d
    sha256: fc9ca7348a4f25fed2079f2153ecdcf5f9cf2a0bc36c4172420ca09e1849df7b
  category: main
  optional: false
- name: lcms2
  version: 2.19.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libjpeg-turbo: '>=3.2.0,<4.0a0'
    libtiff: '>=4.7.2,<4.8.0a0'
  url: envkit-conda://conda-forge/linux-64/lcms2-2.19.1-h9073bf1_3.conda
  hash:
    md5: 596464faa06e0b656b35416188ef9bba
    sha256: 03e675b9adaf235aab880e4133c72f4830e87bc7da2df59d6194771612239b22
  category: main
  optional: false
- name: ld_impl_linux-64
  version: 2.46.1
  manager: conda
  platform: linux-64
  dependencies:
    zstd: '>=1.5.7,<1.6.0a0'
  url: envkit-conda://conda-forge/linux-64/ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda
  hash:
    md5: 2362c70e7e79827c32db35547d9c179b
    sha256: 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28
  category: main
  optional: false
- name: lerc
  version: 4.2.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-64/lerc-4.2.0-hdb68285_0.conda
  hash:
    md5: fb9d356b1a57d6d54768be7ebd5fce09
    sha256: bf9fdebf55d8bc99d83531cdffda00703f4dc5f93a1a956768c147362c72feda
  category: main
  optional: false
- name: libabseil
  version: '20260526.0'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-64/libabseil-20260526.0-cxx17_h0dc7533_3.conda
  hash:
    md5: d224f3a53f55029366c73161f15461fb
    sha256: 24708450d80f4d542fc357c941909446e0b6caffb8baca478a0da1f74820e688
  category: main
  optional: false
- name: libblas
  version: 3.11.0
  manager: conda
  platform: linux-64
  dependencies:
    mkl: '>=2026.1.0,<2027.0a0'
  url: envkit-conda://conda-forge/linux-64/libblas-3.11.0-11_h5875eb1_mkl.conda
  hash:
    md5: 8db4ae3941966215baa885eb004aded5
    sha256: 3b9862430914d13ae264398340117f80b85720de308f6a80ad463588abe10358
  category: main
  optional: false
- name: libcblas
  version: 3.11.0
  manager: conda
  platform: linux-64
  dependencies:
    libblas: 3.11.0 11_h5875eb1_mkl
  url: envkit-conda://conda-forge/linux-64/libcblas-3.11.0-11_hfef963f_mkl.conda
  hash:
    md5: 5100a1707606a71eebcb00ace3b23339
    sha256: 6ebc9042e96050ddb4d57b666415677164561b8229905c52e6f84defbc884b0f
  category: main
  optional: false
- name: libdeflate
  version: '1.25'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libdeflate-1.25-hd45a770_1.conda
  hash:
    md5: 40f9b31aa9cf007789867df0decd0492
    sha256: 82e134c8a08b1eed9a2ed8ab578b89aa1730dcde3dea8dd87645ed0637878e54
  category: main
  optional: false
- name: libexpat
  version: 2.8.5
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libexpat-2.8.5-hd2095e1_0.conda
  hash:
    md5: 72cfd2b95b0540247220b42f58a148d7
    sha256: 6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0
  category: main
  optional: false
- name: libffi
  version: 3.7.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libffi-3.7.0-h81df57d_1.conda
  hash:
    md5: 6525a0b06aa4fd390795f0740636a9dd
    sha256: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106
  category: main
  optional: false
- name: libfreetype
  version: 2.14.3
  manager: conda
  platform: linux-64
  dependencies:
    libfreetype6: '>=2.14.3'
  url: envkit-conda://conda-forge/linux-64/libfreetype-2.14.3-ha770c72_2.conda
  hash:
    md5: f8054e759d0ddddaf34a5c8fedc900a1
    sha256: fb12ecb46c30d18d928c0e8fc346ab13b5f6fc8a9cacae4f2f4bb188782586f5
  category: main
  optional: false
- name: libfreetype6
  version: 2.14.3
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libpng: '>=1.6.58,<1.7.0a0'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libfreetype6-2.14.3-h5e6c136_2.conda
  hash:
    md5: b72a266a9317036fd0464cb98b027cd0
    sha256: ec607dd5445dd17ff6bf8b7fe6832e5504c226dd91d3aaea7ba83569808b0ce4
  category: main
  optional: false
- name: libgcc
  version: 16.2.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '>=4.5'
  url: envkit-conda://conda-forge/linux-64/libgcc-16.2.0-ha9f2e26_7.conda
  hash:
    md5: 735629b400b70eeab21a2ba8f5b1c2ce
    sha256: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea
  category: main
  optional: false
- name: libhwloc
  version: 2.15.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libstdcxx: '>=15'
    libxml2: ''
    libxml2-16: '>=2.15.4'
  url: envkit-conda://conda-forge/linux-64/libhwloc-2.15.0-default_hd7c4d0c_1001.conda
  hash:
    md5: 66c755b3bd9ec82308fa6ec7674f473f
    sha256: a140f8b94caad6ea27e9deba66a74ae2566976591db8a867677c652add6ee5a0
  category: main
  optional: false
- name: libiconv
  version: '1.18'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libiconv-1.18-h0cb94f2_3.conda
  hash:
    md5: f92233bf33e24a25668bb2119e2c51f9
    sha256: f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6
  category: main
  optional: false
- name: libjpeg-turbo
  version: 3.2.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libjpeg-turbo-3.2.0-hb03c661_1.conda
  hash:
    md5: 898d1c9793eaa52efc4727bd84d2e39a
    sha256: bba8538e6538ed58a8479b332337b96986561f975d06cfa2039a016c2d246ee4
  category: main
  optional: false
- name: liblapack
  version: 3.11.0
  manager: conda
  platform: linux-64
  dependencies:
    libblas: 3.11.0 11_h5875eb1_mkl
  url: envkit-conda://conda-forge/linux-64/liblapack-3.11.0-11_h5e43f62_mkl.conda
  hash:
    md5: 7dee7c97a08b93f9d11f04d974e65724
    sha256: 7b80fc195419463533262b9d327c75559dd820251902e3fa41cce02a3b23bb5b
  category: main
  optional: false
- name: liblzma
  version: 5.8.3
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/liblzma-5.8.3-hb03c661_1.conda
  hash:
    md5: 1390b7c5ac0b1d8e447bc5efa6d3c8c2
    sha256: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab
  category: main
  optional: false
- name: libnsl
  version: 2.0.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=13'
  url: envkit-conda://conda-forge/linux-64/libnsl-2.0.1-hb9d3cd8_1.conda
  hash:
    md5: d864d34357c3b65a4b731f78c0801dc4
    sha256: 927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5
  category: main
  optional: false
- name: libpng
  version: 1.6.59
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libpng-1.6.59-h922cc85_0.conda
  hash:
    md5: 8c9caf742a485ac688ffa88bbadbf0be
    sha256: c7381be8ef713501f6cd2f5ad473e401f2edeaec3c46788296b8dbf0de165e15
  category: main
  optional: false
- name: libprotobuf
  version: 7.35.1
  manager: conda
  platform: linux-64
  dependencies:
    libabseil: '* cxx17*'
    libgcc: '>=15'
    libstdcxx: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libprotobuf-7.35.1-h622638d_3.conda
  hash:
    md5: fd307b61cceb36fdca38e1718bdb2893
    sha256: 37c51fbc936a6bb8bf5f67c8f056edacaaa41e8603738bc8a4dee186292bb114
  category: main
  optional: false
- name: libpython
  version: 3.12.15
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libpython-3.12.15-ha57cdbe_2_cpython.conda
  hash:
    md5: fe256863f652549334a81a8e49fdf097
    sha256: 37017ac4a784c50f1fc73c7b0eb090c7f29f4541c9014c4b4e10daa275488fdd
  category: main
  optional: false
- name: libsqlite
  version: 3.54.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libsqlite-3.54.1-h0737f62_100.conda
  hash:
    md5: 5fdfd335c3d653e41c1eea1353d827d0
    sha256: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523
  category: main
  optional: false
- name: libstdcxx
  version: 16.2.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: 16.2.0 ha9f2e26_7
  url: envkit-conda://conda-forge/linux-64/libstdcxx-16.2.0-h934c35e_7.conda
  hash:
    md5: 9b6707e0caca917fa6ea9ee473f37a5d
    sha256: fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745
  category: main
  optional: false
- name: libtiff
  version: 4.7.2
  manager: conda
  platform: linux-64
  dependencies:
    lerc: '>=4.2.0,<5.0a0'
    libdeflate: '>=1.25,<1.26.0a0'
    libgcc: '>=15'
    libjpeg-turbo: '>=3.2.0,<4.0a0'
    liblzma: '>=5.8.3,<6.0a0'
    libstdcxx: '>=15'
    libwebp-base: '>=1.6.0,<2.0a0'
    libzlib: '>=1.3.2,<2.0a0'
    zstd: '>=1.5.7,<1.6.0a0'
  url: envkit-conda://conda-forge/linux-64/libtiff-4.7.2-hcc2c06a_1.conda
  hash:
    md5: 0907d876f460ebc941ae590338b6102f
    sha256: 10e125da82ca93e09191e66e5a94d566b2cf8d4024e2a0db3a9114297447e0d9
  category: main
  optional: false
- name: libtorch
  version: 2.13.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '* *_llvm'
    fmt: '>=12.1.0,<12.2.0a0'
    libabseil: '* cxx17*'
    libblas: '* *mkl'
    libcblas: '>=3.11.0,<4.0a0'
    libgcc: '>=14'
    libprotobuf: '>=7.35.1,<7.35.2.0a0'
    libstdcxx: '>=14'
    libuv: '>=1.52.1,<2.0a0'
    libzlib: '>=1.3.2,<2.0a0'
    llvm-openmp: '>=22.1.8'
    mkl: '>=2026.1.0,<2027.0a0'
    onednn: '>=3.12,<4.0a0'
    pybind11-abi: '11'
    sleef: '>=3.9.0,<4.0a0'
  url: envkit-conda://conda-forge/linux-64/libtorch-2.13.0-cpu_mkl_h40bd1c6_102.conda
  hash:
    md5: ade0fe2ec049a598697733b3acff1de5
    sha256: 5c2eecda8a606b5616b724633b395d5adfb1aa5302356a13e36030b6b11fe237
  category: main
  optional: false
- name: libuuid
  version: 2.42.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libuuid-2.42.4-hcfc3c73_0.conda
  hash:
    md5: 54a948337e66706380ff24d6b5fde63f
    sha256: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041
  category: main
  optional: false
- name: libuv
  version: 1.52.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libuv-1.52.1-h280c20c_1.conda
  hash:
    md5: 01c4ed87826af55996768af6dbc936b4
    sha256: 67761d0206f84140047a367eaf9befe03a7e157a29ee25aee0047b40801cc6b6
  category: main
  optional: false
- name: libwebp-base
  version: 1.6.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libwebp-base-1.6.0-hd42ef1d_1.conda
  hash:
    md5: 9332b53d0ea93c5d39e33be03a0c611a
    sha256: 8415001414f488c85b72b9d8cc2071dfb3981a47bc3c8eb56ef91a57d12eae7f
  category: main
  optional: false
- name: libxcb
  version: 1.17.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    pthread-stubs: ''
    xorg-libxau: '>=1.0.12,<2.0a0'
    xorg-libxdmcp: '>=1.1.5,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libxcb-1.17.0-hb83e432_2.conda
  hash:
    md5: 61f0ffba9161cbb3a77722869b21e4bb
    sha256: 7b49e6fd2a584b7f072943e6adf4149677af5121246975278804782d37752837
  category: main
  optional: false
- name: libxcrypt
  version: 4.4.38
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libxcrypt-4.4.38-h280c20c_0.conda
  hash:
    md5: f7a7ff5a6ab331e037abd34f379a631d
    sha256: f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9
  category: main
  optional: false
- name: libxml2
  version: 2.15.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libiconv: '>=1.18,<2.0a0'
    liblzma: '>=5.8.3,<6.0a0'
    libxml2-16: 2.15.4 hbdfff7e_1
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libxml2-2.15.4-ha7a5771_1.conda
  hash:
    md5: 7c2fba53903a27aeb56a410a9510774b
    sha256: ef0f51a53d5f5d8a0aa8a71115a36b1bb3cd3ac95d65ced2cbfec7f1f08229b0
  category: main
  optional: false
- name: libxml2-16
  version: 2.15.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libiconv: '>=1.18,<2.0a0'
    liblzma: '>=5.8.3,<6.0a0'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libxml2-16-2.15.4-hbdfff7e_1.conda
  hash:
    md5: 36e109ff64ea3bc459fdf0bfad9dd21b
    sha256: 642d5d650a5f877a13ca60b720ae88643a145a30fb7a1065fd96c370595a5e2c
  category: main
  optional: false
- name: libzlib
  version: 1.3.2
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-64/libzlib-1.3.2-h25fd6f3_3.conda
  hash:
    md5: 0de0122d9570a8ab637c6b73db268389
    sha256: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736
  category: main
  optional: false
- name: llvm-openmp
  version: 23.1.3
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-64/llvm-openmp-23.1.3-h7148c6a_1.conda
  hash:
    md5: fd3aa819acbe2a94a3c332cfdab0799a
    sha256: 250d9e8413c3e45a97626e03125fcce2c172b41bcb8e6226717c467d6e9327c9
  category: main
  optional: false
- name: markupsafe
  version: 3.0.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    python: ''
    python_abi: 3.12.* *_cp312
  url: envkit-conda://conda-forge/linux-64/markupsafe-3.0.4-py312h8b7ec3f_1.conda
  hash:
    md5: ee4135fc1ce77066d2be65475bcfbbff
    sha256: a032b34f0c8e63ddb28714ec42f02f51cd6007d64b15a8269873574abe322931
  category: main
  optional: false
- name: mkl
  version: 2026.1.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '* *_llvm'
    libgcc: '>=15'
    libstdcxx: '>=15'
    llvm-openmp: '>=23.1.0'
    tbb: '>=2023.0.0'
  url: envkit-conda://conda-forge/linux-64/mkl-2026.1.0-hd2095e1_245.conda
  hash:
    md5: 5c8b5643ac9b96cd1c5b65a17337ce5c
    sha256: a2699b4db5f93ae7211249f5b8df4981c22765c392cc6d34c18d76994fe3b327
  category: main
  optional: false
- name: mpc
  version: 1.4.0
  manager: conda
  platform: linux-64
  dependencies:
    gmp: '>=6.3.0,<7.0a0'
    libgcc: '>=15'
    mpfr: '>=4.2.2,<5.0a0'
  url: envkit-conda://conda-forge/linux-64/mpc-1.4.0-ha2cb11d_1.conda
  hash:
    md5: f0f6c8691a9ed4099d1f287a444e251a
    sha256: 3d56733fe0f44159787ad086d5e7bdab8b69e6a5a9b6b873a8beb3519f3d8d07
  category: main
  optional: false
- name: mpfr
  version: 4.2.2
  manager: conda
  platform: linux-64
  dependencies:
    gmp: '>=6.3.0,<7.0a0'
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/mpfr-4.2.2-ha2cb11d_1.conda
  hash:
    md5: 7dcc10f6c0bc3596d5519a710a84dfd4
    sha256: 0be79ef2ee536e0c5d3ddb4a52bbae9f26d08560623299f33db2f4c4a17c525a
  category: main
  optional: false
- name: mpmath
  version: 1.4.1
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/mpmath-1.4.1-pyhd8ed1ab_0.conda
  hash:
    md5: 2e81b32b805f406d23ba61938a184081
    sha256: 5bbf2f8179ec43d34d67ca8e4989d216c1bdb4b749fe6cb40e86ebf88c1b5300
  category: main
  optional: false
- name: ncurses
  version: '6.6'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/ncurses-6.6-hdb14827_1.conda
  hash:
    md5: ee6c0cd80a60961a1f48aa3e0b91f986
    sha256: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3
  category: main
  optional: false
- name: networkx
  version: '3.7'
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.12'
  url: envkit-conda://conda-forge/noarch/networkx-3.7-pyhc364b38_0.conda
  hash:
    md5: ddc679d85e7c9c3738efd303b6580c69
    sha256: 9458e13767779d5db48c035ba27a1af843fde5187d34c17b60076e18835e8637
  category: main
  optional: false
- name: numpy
  version: 2.5.4
  manager: conda
  platform: linux-64
  dependencies:
    libblas: '>=3.9.0,<4.0a0'
    libcblas: '>=3.9.0,<4.0a0'
    libgcc: '>=15'
    liblapack: '>=3.9.0,<4.0a0'
    libstdcxx: '>=15'
    python: ''
    python_abi: 3.12.* *_cp312
  url: envkit-conda://conda-forge/linux-64/numpy-2.5.4-py312he827f4e_0.conda
  hash:
    md5: 759b701f4b548ff6d06794d99788e6bb
    sha256: 8d562d8fcc44a93c65793a361f39a75712bb3cf2aa1d1a09bcc8ef072e54a1c3
  category: main
  optional: false
- name: onednn
  version: 3.13.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libstdcxx: '>=15'
  url: envkit-conda://conda-forge/linux-64/onednn-3.13.4-omp_h64ed1e9_0.conda
  hash:
    md5: 474f6631d8b9c50f26ee383d6a155a7b
    sha256: 9fd0ca36c2983d40bc07b14eecfaca6f9fafdf078f0ef5c45f6491d2cf1140d7
  category: main
  optional: false
- name: openjpeg
  version: 2.5.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libpng: '>=1.6.58,<1.7.0a0'
    libstdcxx: '>=15'
    libtiff: '>=4.7.2,<4.8.0a0'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/openjpeg-2.5.4-heb1ab33_2.conda
  hash:
    md5: a3f3ac7a68d01c198e276dbb99e62032
    sha256: 131688a88bea8da92fe418c4558c5073435e2848911bc4c836c3a9dd5994b4aa
  category: main
  optional: false
- name: openssl
  version: 3.6.5
  manager: conda
  platform: linux-64
  dependencies:
    ca-certificates: ''
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/openssl-3.6.5-h781a0a9_0.conda
  hash:
    md5: 5a51a2ea653f120240b1a9bf76e0aae9
    sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c
  category: main
  optional: false
- name: optree
  version: 0.20.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libstdcxx: '>=15'
    python: '>=3.12,<3.13.0a0'
    python_abi: 3.12.* *_cp312
    typing-extensions: '>=4.10'
  url: envkit-conda://conda-forge/linux-64/optree-0.20.0-py312ha5105d2_1.conda
  hash:
    md5: 2cd722ba7312f819d13ec8a4c2cd9185
    sha256: 69ff772fb28cab37570502cdead621fc1454fa90bb97e9aff83617395912033d
  category: main
  optional: false
- name: packaging
  version: '26.3'
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.9'
  url: envkit-conda://conda-forge/noarch/packaging-26.3-pyhc364b38_0.conda
  hash:
    md5: 936687ed80f295a1f5dbcf8bd34c252c
    sha256: c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044
  category: main
  optional: false
- name: pillow
  version: 12.3.0
  manager: conda
  platform: linux-64
  dependencies:
    lcms2: '>=2.19.1,<3.0a0'
    libfreetype: '>=2.14.3'
    libfreetype6: '>=2.14.3'
    libgcc: '>=15'
    libjpeg-turbo: '>=3.2.0,<4.0a0'
    libtiff: '>=4.7.2,<4.8.0a0'
    libwebp-base: '>=1.6.0,<2.0a0'
    libxcb: '>=1.17.0,<2.0a0'
    openjpeg: '>=2.5.4,<3.0a0'
    python: ''
    python_abi: 3.12.* *_cp312
    tk: '>=8.6.13,<8.7.0a0'
    zlib-ng: '>=2.3.3,<2.4.0a0'
  url: envkit-conda://conda-forge/linux-64/pillow-12.3.0-py312h38079b3_4.conda
  hash:
    md5: 87d8e4053a968e8b20937e6cdd945a18
    sha256: 057db21cb235e47a80f36ffbed86f4c4a11aec5d20505278a8f55142ea41e287
  category: main
  optional: false
- name: pip
  version: 26.2.1
  manager: conda
  platform: linux-64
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
- name: pthread-stubs
  version: '0.4'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/pthread-stubs-0.4-h7cc23a3_1004.conda
  hash:
    md5: bb66b610707b811e3c65181a6431e7a8
    sha256: 4a44fd00ea73b79ca2c89b0727b9ccf61c506ead71e67a9abfa4c590042b5a4a
  category: main
  optional: false
- name: pybind11
  version: 3.0.4
  manager: conda
  platform: linux-64
  dependencies:
    pybind11-global: ==3.0.4 *_0
    python: '>=3.8'
  url: envkit-conda://conda-forge/noarch/pybind11-3.0.4-pyh293190f_0.conda
  hash:
    md5: 2e57132f130bffcb5a8b17092b2871bc
    sha256: f213f735f0c2b9bfcc1358c8bdeb0dfcf3614bf2c47aad68227dabea99b0e0d7
  category: main
  optional: false
- name: pybind11-abi
  version: '11'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/pybind11-abi-11-hc364b38_1.conda
  hash:
    md5: f0599959a2447c1e544e216bddf393fa
    sha256: 9e7fe12f727acd2787fb5816b2049cef4604b7a00ad3e408c5e709c298ce8bf1
  category: main
  optional: false
- name: pybind11-global
  version: 3.0.4
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.8'
  url: envkit-conda://conda-forge/noarch/pybind11-global-3.0.4-pyh648e204_0.conda
  hash:
    md5: e594cb485091100204e0b77cb5709896
    sha256: 25e887672e68188a5fa899efdc116acb01d689989493342aac05781ec1f09b81
  category: main
  optional: false
- name: python
  version: 3.12.15
  manager: conda
  platform: linux-64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    ld_impl_linux-64: '>=2.36.1'
    libexpat: '>=2.8.5,<3.0a0'
    libffi: '>=3.7.0,<3.8.0a0'
    libgcc: '>=15'
    liblzma: '>=5.8.3,<6.0a0'
    libnsl: '>=2.0.1,<2.1.0a0'
    libpython: 3.12.15 ha57cdbe_2_cpython
    libsqlite: '>=3.54.0,<4.0a0'
    libuuid: '>=2.42.4,<3.0a0'
    libxcrypt: '>=4.4.38'
    libzlib: '>=1.3.2,<2.0a0'
    ncurses: '>=6.6,<7.0a0'
    openssl: '>=3.5.9,<4.0a0'
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: envkit-conda://conda-forge/linux-64/python-3.12.15-h5f976f7_2_cpython.conda
  hash:
    md5: 13cef25ee4055b1fec19d35d20aadda2
    sha256: f8a38c33f627c68e35d02cc5a11eff25eadb853791ac40bf9cc569315d25bc54
  category: main
  optional: false
- name: python_abi
  version: '3.12'
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/python_abi-3.12-9_cp312.conda
  hash:
    md5: 4c32076993e6270825441d059ab5c18b
    sha256: ee9c2922e07afc85fc82d5fa82c9ac2c79da3be3283a5e17bf2f2ae38dbd02fb
  category: main
  optional: false
- name: pytorch
  version: 2.13.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '* *_llvm'
    filelock: ''
    fmt: '>=12.1.0,<12.2.0a0'
    fsspec: ''
    jinja2: ''
    libabseil: '* cxx17*'
    libblas: '* *mkl'
    libcblas: '>=3.11.0,<4.0a0'
    libgcc: '>=14'
    libprotobuf: '>=7.35.1,<7.35.2.0a0'
    libstdcxx: '>=14'
    libtorch: 2.13.0 cpu_mkl_h40bd1c6_102
    libuv: '>=1.52.1,<2.0a0'
    libzlib: '>=1.3.2,<2.0a0'
    llvm-openmp: '>=22.1.8'
    mkl: '>=2026.1.0,<2027.0a0'
    networkx: ''
    numpy: '>=1.25,<3'
    onednn: '>=3.12,<4.0a0'
    optree: '>=0.13.0'
    pybind11: ''
    pybind11-abi: '11'
    python: '>=3.12,<3.13.0a0'
    python_abi: 3.12.* *_cp312
    setuptools: <82
    sleef: '>=3.9.0,<4.0a0'
    sympy: '>=1.13.3'
    typing_extensions: '>=4.10.0'
  url: envkit-conda://conda-forge/linux-64/pytorch-2.13.0-cpu_mkl_py312_h999dc20_102.conda
  hash:
    md5: b139a0a62b1e6ec36a37282f4f3f0fbf
    sha256: bfddc2821f141a89a2e8ce05a22db4e1dda638297ff3cfd147fbd79ea0401b5c
  category: main
  optional: false
- name: readline
  version: '8.3'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    ncurses: '>=6.6,<7.0a0'
  url: envkit-conda://conda-forge/linux-64/readline-8.3-hd6e31c0_1.conda
  hash:
    md5: 69c01c781e7c8190bbdaf79e3848c5ca
    sha256: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d
  category: main
  optional: false
- name: setuptools
  version: 81.0.0
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/setuptools-81.0.0-pyh332efcf_0.conda
  hash:
    md5: d629a398d7bf872f9ed7b27ab959de15
    sha256: 6ecf738d5590bf228f09c4ecd1ea91d811f8e0bd9acdef341bc4d6c36beb13a3
  category: main
  optional: false
- name: sleef
  version: 3.9.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '>=4.5'
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-64/sleef-3.9.0-ha0421bc_0.conda
  hash:
    md5: e8a0b4f5e82ecacffaa5e805020473cb
    sha256: 57afc2ab5bdb24cf979964018dddbc5dfaee130b415e6863765e45aed2175ee4
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: conda
  platform: linux-64
  dependencies:
    cpython: ''
    gmpy2: '>=2.0.8'
    mpmath: '>=1.1.0,<1.5'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/sympy-1.14.0-pyh2585a3b_106.conda
  hash:
    md5: 32d866e43b25275f61566b9391ccb7b5
    sha256: 1c8057e6875eba958aa8b3c1a072dc9a75d013f209c26fd8125a5ebd3abbec0c
  category: main
  optional: false
- name: tbb
  version: 2023.1.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libhwloc: '>=2.15.0,<2.15.1.0a0'
    libstdcxx: '>=15'
  url: envkit-conda://conda-forge/linux-64/tbb-2023.1.0-haa8c3ee_2.conda
  hash:
    md5: f805909f478c179e230baf7bd5878e26
    sha256: 5e47c01ea6c2bea041b78b4e45b3135b80bfc015533ec44e4c2d2326a755f8ba
  category: main
  optional: false
- name: tk
  version: 8.6.13
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/tk-8.6.13-noxft_h1df4ec4_4.conda
  hash:
    md5: 676a2f9b1c4fcf57b70aa5c65f6c60d0
    sha256: a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1
  category: main
  optional: false
- name: torchvision
  version: 0.28.0
  manager: conda
  platform: linux-64
  dependencies:
    giflib: '>=5.2.2,<5.3.0a0'
    libgcc: '>=14'
    libjpeg-turbo: '>=3.2.0,<4.0a0'
    libpng: '>=1.6.58,<1.7.0a0'
    libstdcxx: '>=14'
    libtorch: '>=2.13.0,<2.14.0a0'
    libwebp-base: '>=1.6.0,<2.0a0'
    numpy: '>=1.25,<3'
    pillow: '>=5.3.0,!=8.3.0,!=8.3.1'
    python: ''
    python_abi: 3.12.* *_cp312
    pytorch: '* cpu*'
  url: envkit-conda://conda-forge/linux-64/torchvision-0.28.0-cpu_py312_h976b9b8_1.conda
  hash:
    md5: b40463c5da6c4bc0d24650dbddc6c671
    sha256: df93c3048fb11ad4cc238b87febd0cbfb8a83d7010b9dfa967d05b42043bd80b
  category: main
  optional: false
- name: typing-extensions
  version: 4.16.0
  manager: conda
  platform: linux-64
  dependencies:
    typing_extensions: ==4.16.0 pyhcf101f3_0
  url: envkit-conda://conda-forge/noarch/typing-extensions-4.16.0-h69aa097_0.conda
  hash:
    md5: c680b5747e8c4c8f23dca0bb7042a8fc
    sha256: b141933ece3518f6d7b75dfb59451e2f26b405a44c18e2518a83e9a02e09315c
  category: main
  optional: false
- name: typing_extensions
  version: 4.16.0
  manager: conda
  platform: linux-64
  dependencies:
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/typing_extensions-4.16.0-pyhcf101f3_0.conda
  hash:
    md5: c70ad746c22219b9700931707482992c
    sha256: 2d888f90af0686044882c74193ec80a90ec1943145d94a7b1b048958acda1848
  category: main
  optional: false
- name: tzdata
  version: 2026c
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/tzdata-2026c-h151e31d_0.conda
  hash:
    md5: fcb489df604d100968b737f2cb6076c6
    sha256: b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8
  category: main
  optional: false
- name: wheel
  version: 0.48.0
  manager: conda
  platform: linux-64
  dependencies:
    packaging: '>=24.0'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/wheel-0.48.0-pyhd8ed1ab_0.conda
  hash:
    md5: 9a2124517bfd5d792e0f7b86eefdfeb8
    sha256: ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd
  category: main
  optional: false
- name: xorg-libxau
  version: 1.0.12
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/xorg-libxau-1.0.12-h7cc23a3_2.conda
  hash:
    md5: da33efee1a93603d92e06d4a2b68def6
    sha256: 3ec065b94554dc48a4ca582a960a5484bc166b26e83ce0954653e08d17e8bd53
  category: main
  optional: false
- name: xorg-libxdmcp
  version: 1.1.5
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/xorg-libxdmcp-1.1.5-h7cc23a3_2.conda
  hash:
    md5: eabfc45786244de252090cf8d55128a8
    sha256: 8a095df9bc1d2e50f2504ce8858a047ae29ea634aad6cc0b43298c63361da6d9
  category: main
  optional: false
- name: zlib-ng
  version: 2.3.3
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libstdcxx: '>=15'
  url: envkit-conda://conda-forge/linux-64/zlib-ng-2.3.3-hce19668_1.conda
  hash:
    md5: 1726acec19beeed1c764385cd8622405
    sha256: 8b786bb4380fa69a718b08a400040b865bc9207eda337e0a1955717c3c3a9403
  category: main
  optional: false
- name: zstd
  version: 1.5.7
  manager: conda
  platform: linux-64
  dependencies:
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/zstd-1.5.7-hb78ec9c_7.conda
  hash:
    md5: aa459086047c0e5e27023ab19f8cb86a
    sha256: 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60
  category: main
  optional: false
- name: accelerate
  version: 1.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://accelerate/accelerate-1.16.0-py3-none-any.whl
  hash:
    sha256: 180885b6d7b05a19dc2dd6f722c5ce930f615e81e9e5f79d3ca910ddb9e6859e
  category: main
  optional: false
- name: annotated-doc
  version: 0.0.7
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://annotated-doc/annotated_doc-0.0.7-py3-none-any.whl
  hash:
    sha256: 6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6
  category: main
  optional: false
- name: annotated-types
  version: 0.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://annotated-types/annotated_types-0.8.0-py3-none-any.whl
  hash:
    sha256: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
  category: main
  optional: false
- name: anyio
  version: 4.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://anyio/anyio-4.16.0-py3-none-any.whl
  hash:
    sha256: c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026
  category: main
  optional: false
- name: certifi
  version: 2026.10.19.post1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://certifi/certifi-2026.10.19.post1-py3-none-any.whl
  hash:
    sha256: 1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2
  category: main
  optional: false
- name: charset-normalizer
  version: 3.5.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl
  hash:
    sha256: e5e4785d8a0adeadfbdf75f4efc357911842674651cbafd7e97f69b11ec3cbc6
  category: main
  optional: false
- name: click
  version: 8.5.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://click/click-8.5.1-py3-none-any.whl
  hash:
    sha256: 8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37
  category: main
  optional: false
- name: cwevals
  version: 0.0.1b3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://cwevals/cwevals-0.0.1b3-py3-none-any.whl
  hash:
    sha256: 3ff43ebab38a553877da8951305924a39a6f30809aae7f567de9ed1104d7ef15
  category: main
  optional: false
- name: datasets
  version: 5.2.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://datasets/datasets-5.2.0-py3-none-any.whl
  hash:
    sha256: 4be9e2882caaf5db13eadc39e93f3da2a995187b99acebac1595bf6c58dfa927
  category: main
  optional: false
- name: dill
  version: 0.4.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://dill/dill-0.4.1-py3-none-any.whl
  hash:
    sha256: 1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d
  category: main
  optional: false
- name: distro
  version: 1.9.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://distro/distro-1.9.0-py3-none-any.whl
  hash:
    sha256: 7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2
  category: main
  optional: false
- name: h11
  version: 0.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://h11/h11-0.16.0-py3-none-any.whl
  hash:
    sha256: 63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86
  category: main
  optional: false
- name: hf-xet
  version: 1.8.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://hf-xet/hf_xet-1.8.2-cp38-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 37ca99065226ae1795d51108603d3b7822e2f95b6e643aa10a10ab59d0704802
  category: main
  optional: false
- name: httpcore
  version: 1.0.9
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpcore/httpcore-1.0.9-py3-none-any.whl
  hash:
    sha256: 2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55
  category: main
  optional: false
- name: httpcore2
  version: 2.18.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpcore2/httpcore2-2.18.2-py3-none-any.whl
  hash:
    sha256: cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9
  category: main
  optional: false
- name: httpx
  version: 0.29.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpx/httpx-0.29.0-py3-none-any.whl
  hash:
    sha256: 6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1
  category: main
  optional: false
- name: httpx2
  version: 2.18.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpx2/httpx2-2.18.2-py3-none-any.whl
  hash:
    sha256: fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9
  category: main
  optional: false
- name: huggingface-hub
  version: 2.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://huggingface-hub/huggingface_hub-2.8.0-py3-none-any.whl
  hash:
    sha256: e70940e7dda7b2c49d5bfe521d380501322ba9b96c33745318ffd902793c5ad6
  category: main
  optional: false
- name: idna
  version: '3.22'
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://idna/idna-3.22-py3-none-any.whl
  hash:
    sha256: 31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4
  category: main
  optional: false
- name: kernels
  version: 0.19.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://kernels/kernels-0.19.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 93e947f89d41afb366e51578def8bc992ee8acb053e47ca4dd7199656037b40e
  category: main
  optional: false
- name: markdown-it-py
  version: 4.4.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://markdown-it-py/markdown_it_py-4.4.0-py3-none-any.whl
  hash:
    sha256: 54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://mdurl/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: multiprocess
  version: 0.70.19
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://multiprocess/multiprocess-0.70.19-py312-none-any.whl
  hash:
    sha256: 3a56c0e85dd5025161bac5ce138dcac1e49174c7d8e74596537e729fd5c53c28
  category: main
  optional: false
- name: opentelemetry-api
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-api/opentelemetry_api-1.46.2-py3-none-any.whl
  hash:
    sha256: fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e
  category: main
  optional: false
- name: opentelemetry-exporter-otlp-proto-common
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-exporter-otlp-proto-common/opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl
  hash:
    sha256: 7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d
  category: main
  optional: false
- name: opentelemetry-proto
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-proto/opentelemetry_proto-1.46.2-py3-none-any.whl
  hash:
    sha256: 541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872
  category: main
  optional: false
- name: opentelemetry-sdk
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-sdk/opentelemetry_sdk-1.46.2-py3-none-any.whl
  hash:
    sha256: 97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6
  category: main
  optional: false
- name: opentelemetry-semantic-conventions
  version: 0.67b2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-semantic-conventions/opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl
  hash:
    sha256: aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5
  category: main
  optional: false
- name: pandas
  version: 3.1.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pandas/pandas-3.1.2-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: fd9db4e343bdea7949c1daa8c532839ebf3ab00176b435b51cd8528af1e3d045
  category: main
  optional: false
- name: platformdirs
  version: 4.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://platformdirs/platformdirs-4.16.0-py3-none-any.whl
  hash:
    sha256: b1e850499b77dd0c1d949a34c72f54efa964c59e66eb94bcc9ea05ceeb33dc18
  category: main
  optional: false
- name: protobuf
  version: 7.37.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://protobuf/protobuf-7.37.1-cp310-abi3-manylinux2014_x86_64.whl
  hash:
    sha256: bd78ca54d30a0569dafd4230d20891906145c06a98343e83bf71b186fca81417
  category: main
  optional: false
- name: psutil
  version: 7.2.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://psutil/psutil-7.2.2-cp36-abi3-manylinux2010_x86_64.manylinux_2_12_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 076a2d2f923fd4821644f5ba89f059523da90dc9014e85f8e45a5774ca5bc6f9
  category: main
  optional: false
- name: pyarrow
  version: 27.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pyarrow/pyarrow-27.0.0-cp312-cp312-manylinux_2_28_x86_64.whl
  hash:
    sha256: b7c4215d1230d7af4f53c88010bd94a30d91c5b6fc75b4e2dbc49dd366e9fd69
  category: main
  optional: false
- name: pydantic
  version: 2.14.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pydantic/pydantic-2.14.4-py3-none-any.whl
  hash:
    sha256: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
  category: main
  optional: false
- name: pydantic-core
  version: 2.50.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pydantic-core/pydantic_core-2.50.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 470bbc2495367f60d3ca849a8039e4c164701d10637e7743f4427d92651bdb6d
  category: main
  optional: false
- name: pygments
  version: 2.21.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pygments/pygments-2.21.1-py3-none-any.whl
  hash:
    sha256: 25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6
  category: main
  optional: false
- name: python-dateutil
  version: 4.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://python-dateutil/python_dateutil-4.0.0-py3-none-any.whl
  hash:
    sha256: a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
  category: main
  optional: false
- name: pyyaml
  version: 6.0.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pyyaml/pyyaml-6.0.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 16aa9de7f6e3f71936a4bd131b00fe968a35c5964ae7a2af6395c69686860426
  category: main
  optional: false
- name: regex
  version: 2026.12.23
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://regex/regex-2026.12.23-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 9d93b0d92db32b85b124d2c00d48744485b9b82038fa7817722b647819424eab
  category: main
  optional: false
- name: requests
  version: 2.34.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://requests/requests-2.34.2-py3-none-any.whl
  hash:
    sha256: 2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0
  category: main
  optional: false
- name: rich
  version: 15.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://rich/rich-15.0.0-py3-none-any.whl
  hash:
    sha256: 33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb
  category: main
  optional: false
- name: safetensors
  version: 0.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://safetensors/safetensors-0.8.0-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
  hash:
    sha256: fd6f3f93c9a0a7cc2788ee63fb763353d4bd2e89b0751bc78fcf7dda00bea774
  category: main
  optional: false
- name: shellingham
  version: 1.5.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://shellingham/shellingham-1.5.4-py2.py3-none-any.whl
  hash:
    sha256: 7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686
  category: main
  optional: false
- name: sniffio
  version: 1.3.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://sniffio/sniffio-1.3.1-py3-none-any.whl
  hash:
    sha256: 2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2
  category: main
  optional: false
- name: tokenizers
  version: 0.23.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tokenizers/tokenizers-0.23.3-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
  hash:
    sha256: 376851d22bcf9d650a5c3090bb83e6cf9e895fbf0595369fa4cd43c1f69b5f87
  category: main
  optional: false
- name: tomlkit
  version: 0.15.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tomlkit/tomlkit-0.15.3-py3-none-any.whl
  hash:
    sha256: a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1
  category: main
  optional: false
- name: tqdm
  version: 4.70.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tqdm/tqdm-4.70.2-py3-none-any.whl
  hash:
    sha256: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
  category: main
  optional: false
- name: transformers
  version: 5.27.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://transformers/transformers-5.27.1-py3-none-any.whl
  hash:
    sha256: fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8
  category: main
  optional: false
- name: truststore
  version: 0.10.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://truststore/truststore-0.10.5-py3-none-any.whl
  hash:
    sha256: 9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c
  category: main
  optional: false
- name: typer
  version: 0.29.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://typer/typer-0.29.5-py3-none-any.whl
  hash:
    sha256: 4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b
  category: main
  optional: false
- name: typing-inspection
  version: 0.4.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://typing-inspection/typing_inspection-0.4.5-py3-none-any.whl
  hash:
    sha256: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
  category: main
  optional: false
- name: tzdata
  version: '2026.6'
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tzdata/tzdata-2026.6-py2.py3-none-any.whl
  hash:
    sha256: 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
  category: main
  optional: false
- name: urllib3
  version: 2.8.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://urllib3/urllib3-2.8.1-py3-none-any.whl
  hash:
    sha256: 12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435
  category: main
  optional: false
- name: wandb
  version: 0.32.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://wandb/wandb-0.32.0-py3-none-manylinux_2_28_x86_64.whl
  hash:
    sha256: 31281bd8b50c07425dae65c7ca8fc9c222cea8bbd436b60701d7514b2fb6fc83
  category: main
  optional: false
- name: xxhash
  version: 4.1.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://xxhash/xxhash-4.1.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 34b86625dc36b54403b525e1d7b74a64343d9b65cee6e94872c6bd70722267ac
  category: main
  optional: false
