ARG BASE_IMAGE=debian:bookworm-slim
# Its rclone must be static, because it is copied into users' containers. Debian's is not.
ARG RCLONE_IMAGE=rclone/rclone:1.73.3

FROM ${RCLONE_IMAGE} AS rclone

FROM ${BASE_IMAGE} AS toolchain
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      g++ cmake ninja-build ccache pkg-config libboost-dev libcli11-dev libcpprest-dev libssl-dev \
      libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev libre2-dev libcsv-dev libprotozero-dev libutfcpp-dev \
      prometheus-cpp-dev civetweb libcivetweb-dev libcurl4-openssl-dev zlib1g-dev >/dev/null \
 && rm -rf /var/lib/apt/lists/*

FROM toolchain AS build
# ccache hashes the paths and the locale. scripts/image passes the host's, to reuse what the host has compiled.
ARG SOURCE_DIR=/source
ARG LANG
# buildah's layer cache sees an argument's value only in RUN, so WORKDIR and COPY must not depend on one.
COPY . /build-context
RUN mkdir -p "$SOURCE_DIR" && cd "$SOURCE_DIR" && cp -a /build-context/. . \
 && cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF \
 && cmake --build build \
 && cmake --install build --strip --prefix /installed \
 && rm -rf build

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      ca-certificates libcpprest2.10 libfmt9 libprometheus-cpp-core1.0 libspdlog1.10 libssl3 >/dev/null \
 && rm -rf /var/lib/apt/lists/*
COPY --from=rclone /usr/local/bin/rclone /usr/local/bin/rclone
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/local/bin/trainingjob-controller"]

FROM runtime
COPY --from=build /installed/bin/ /usr/local/bin/
