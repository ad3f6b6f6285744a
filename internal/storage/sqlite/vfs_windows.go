package sqlite

const locklessVFS = "win32-none"
