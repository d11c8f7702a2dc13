package clone

import "io/fs"

const nativeCRLF = true

func owned(fs.FileInfo) bool { return true }
