FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/sluice-mcp/sluice/internal/app.version=$VERSION" -o /sluice ./cmd/sluice

# Sluice fetches the node catalogue with this image's npm.
FROM node:22-bookworm-slim
# Node.js has root certificates built in, so the image lacks the file that Go reads.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /sluice /usr/local/bin/sluice
RUN install -d -o node -g node -m 700 /data
# The user "node", by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV SLUICE_HOME=/data/home SLUICE_CACHE_DIR=/data/cache npm_config_cache=/tmp/npm
WORKDIR /data
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["sluice"]
CMD ["serve"]
