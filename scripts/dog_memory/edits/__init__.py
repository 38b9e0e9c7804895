"""The door through which CLAUDE.md files, docs and skills change: preview, apply, undo."""
