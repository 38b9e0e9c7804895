"""Changes to put in plans, and a way to see that files did not change."""


def rule(text="Use pnpm.", **keys):
    return {"to": "project", "section": "Tools", "text": text, **keys}


def doc(path="docs/billing.md", text="Retries back off.", **keys):
    return {"to": "docs", "path": path, "section": "Retries", "text": text, **keys}


def skill(text="1. Tag it.", **keys):
    fields = {"name": "cut-release", "description": "Cuts a release of the app."}
    return {"to": "skill", "text": text, **fields, **keys}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def snapshot(*folders):
    """Every file's bytes and every folder, but for git's and dog's own."""
    return {
        path: path.read_bytes() if path.is_file() else None
        for folder in folders
        for path in folder.rglob("*")
        if not {".git", ".dog"} & set(path.relative_to(folder).parts)
    }
