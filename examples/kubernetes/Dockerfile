# The image for `cuwhy fleet --kubernetes`. Build it in a folder that holds the portable executable `cuwhy`:
#   docker build -t REGISTRY/cuwhy:0.2.0 . && docker push REGISTRY/cuwhy:0.2.0
# It needs glibc, to load the driver's library that NVIDIA's runtime brings in.
FROM debian:stable-slim
COPY cuwhy /usr/local/bin/cuwhy
USER 65534
CMD ["cuwhy", "inspect", "--json"]
