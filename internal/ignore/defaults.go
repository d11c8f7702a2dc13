package ignore

import "sync"

// Defaults returns the built-in rules. They are the weakest, so a .gitignore
// can bring a name back with "!".
func Defaults() *Rules { return defaults() }

var defaults = sync.OnceValue(func() *Rules { return new(Rules).With("", []byte(defaultPatterns)) })

const defaultPatterns = `
# Litter that resembles real names. It comes first so that its exceptions undo nothing else.
sed[[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]]
!sed[a-z][a-z][a-z][a-z][a-z][a-z]
!sed??????/
4913
!4913/
*.tmp.[0-9]*
!*.tmp.[0-9]*.md

# Editors and atomic saves
.*.sw[a-px]
.*.swpx
*.swp
*~
.#*
\#*#
~$*
.~lock.*#
*.tmp
*___jb_tmp___
*___jb_old___
.goutputstream-*
*.crswap
*.crdownload
*.kate-swp
*.vsctmp
*.sb-????????-??????

# Operating systems and file servers
.DS_Store
._*
.AppleDouble/
.Spotlight-V100/
.TemporaryItems/
.fseventsd/
[Tt]humbs.db
[Dd]esktop.ini
$RECYCLE.BIN/
System Volume Information/
.Trash*
.trash/
lost+found
.nfs*
.fuse_hidden*
.smbdelete*

# Secrets and one person's settings
.env*
**/.obsidian/workspace*
`
