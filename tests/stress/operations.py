"""Every operation that is killed and starved of disk space."""

from tests.stress import edit_operations, knowledge_operations, store_operations

OPERATIONS = {
    "save": store_operations.Save,
    "replace": store_operations.Replace,
    "make-global": store_operations.MakeGlobal,
    "forget": store_operations.Forget,
    "purge": store_operations.Purge,
    "restore": store_operations.Restore,
    "index": store_operations.BuildIndex,
    "apply": edit_operations.Apply,
    "undo": edit_operations.Undo,
    "kb-scan": knowledge_operations.Scan,
    "kb-record": knowledge_operations.Record,
}
