# An image for where ./dev image cannot run: docker build -t localhost/stowage:0.1.0 .
FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev demo \
 && apt-get install -y --no-install-recommends dpkg-dev file \
 && cmake --preset release \
 && cmake --build --preset release --target stowage_installable \
 && cpack --config build/release/CPackConfig.cmake -G DEB

FROM debian:12-slim
RUN --mount=from=build,source=/src/build/release/packages,target=/packages \
    apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates /packages/stowage_*.deb \
 && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["stowage"]
