package changes

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(s *syscall.Stat_t) int64 { return s.Ctim.Nano() }

// remoteDisks can be changed by other machines, which sends no event. Some keep a deleted file that is open under another name.
var remoteDisks = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
	unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC,
}

func isLocal(path string) bool {
	var s unix.Statfs_t
	return unix.Statfs(path, &s) == nil && !slices.Contains(remoteDisks, uint32(s.Type))
}

// canHold reports whether an open file in dir can be deleted like any other, and stays readable.
func canHold(dir string) bool { return isLocal(dir) }

// onlyPath opens a folder without any right to it.
const onlyPath = unix.O_PATH
