"""Images of a few layers, written as `docker save` and OCI tools write them."""

import hashlib
import io
import json
import subprocess
import tarfile

OCI = "application/vnd.oci.image"


def link(target):
    return (tarfile.SYMTYPE, target)


def hard_link(target):
    return (tarfile.LNKTYPE, target)


def tar(members):
    """Each member is its content, a link, or the path of a real file or folder."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(member, bytes):
                info.size, info.mode = len(member), 0o755
                archive.addfile(info, io.BytesIO(member))
            elif isinstance(member, tuple):
                info.type, info.linkname = member
                archive.addfile(info)
            else:
                archive.add(member, name)
    return out.getvalue()


def compress(program, data, *flags):
    return subprocess.run([program, "-c", *flags], input=data, capture_output=True, check=True).stdout


def digest(data):
    return hashlib.sha256(data).hexdigest()


def as_json(value):
    return json.dumps(value).encode()


def config(architecture="amd64", os="linux", **run):
    run.setdefault("Env", ["PATH=/srv/env/bin:/usr/bin"])
    return as_json({"architecture": architecture, "os": os, "config": run})


def docker_files(layers, settings=None, tag="app:latest"):
    """Docker's layout before version 25."""
    settings = settings or config()
    names = [f"{digest(layer)}/layer.tar" for layer in layers]
    manifest = {"Config": f"{digest(settings)}.json", "RepoTags": [tag], "Layers": names}
    return {
        **dict(zip(names, layers, strict=True)),
        manifest["Config"]: settings,
        "manifest.json": as_json([manifest]),
    }


class Layout:
    def __init__(self):
        self.files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(self, kind, data):
        self.files[f"blobs/sha256/{digest(data)}"] = data
        return {"mediaType": f"{OCI}.{kind}", "digest": f"sha256:{digest(data)}", "size": len(data)}

    def image(self, layers, settings=None):
        settings = settings or config()
        manifest = {
            "schemaVersion": 2,
            "config": self.blob("config.v1+json", settings),
            "layers": [self.blob("layer.v1.tar", layer) for layer in layers],
        }
        platform = {key: json.loads(settings)[key] for key in ("architecture", "os")}
        return self.blob("manifest.v1+json", as_json(manifest)) | {"platform": platform}

    def index(self, *images):
        return self.blob("index.v1+json", as_json({"schemaVersion": 2, "manifests": images}))

    def named(self, **images):
        listed = [
            image | {"annotations": {"io.containerd.image.name": f"docker.io/library/{name}:latest"}}
            for name, image in images.items()
        ]
        return self.files | {"index.json": as_json({"schemaVersion": 2, "manifests": listed})}


def oci_files(layers, settings=None):
    layout = Layout()
    return layout.named(app=layout.image(layers, settings))
