# From the repository's root: docker build -f deploy/Dockerfile -t memvouch .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/memvouch ./cmd/memvouch && mkdir -m 700 /out/data /out/trust

# No shell, so give the keys as a mounted file rather than as a command.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build --chown=nonroot:nonroot /out/ /memvouch/
ENV MEMVOUCH_DATA=/memvouch/data MEMVOUCH_TRUST=/memvouch/trust
EXPOSE 7411
ENTRYPOINT ["/memvouch/memvouch"]
CMD ["serve", "--listen", "0.0.0.0:7411"]
