# All that the build and the tests need, with no root:
#
#   conda env create --file environment.yml && conda activate edgeloam && tools/demo.sh
name: edgeloam
channels: [conda-forge, nodefaults]
dependencies:
  - binutils
  - ccache
  - cli11
  - cmake
  - expat
  - fmt
  - gmock
  - gtest
  - gxx=14
  - isa-l
  - libarchive
  - libboost-headers
  - libhwy
  - libthrift
  - liburing
  - libuuid
  - make
  - ninja
  - nlohmann_json
  - openssl
  - pip
  - pkg-config
  - python=3.12
  - rocksdb
  - sysroot_linux-64=2.28 # so that what is built here runs on RHEL 8
  - thrift-compiler
  - tk
  - utfcpp
  - zlib
