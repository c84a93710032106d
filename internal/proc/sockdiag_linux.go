package proc

import (
	"encoding/binary"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

// Sizes, offsets and attributes in linux/inet_diag.h and linux/unix_diag.h.
const (
	inetRequestSize, inetMessageSize, inetInodeAt, inetInfo = 56, 72, 68, 2
	unixMessageSize, unixShowPeer, unixPeerInode            = 16, 4, 2
	tcpEstablished                                          = 1
)

// traffic returns what has crossed each of these TCP connections. /proc does not count what goes
// through send and recv, so this asks sock_diag(7). Where that is denied, each flow is zero.
func traffic(links []string) map[string]diagnose.Flow {
	if len(links) == 0 {
		return nil
	}
	flows := map[string]diagnose.Flow{}
	for _, link := range links {
		flows[link] = diagnose.Flow{}
	}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := binary.NativeEndian.AppendUint32([]byte{family, unix.IPPROTO_TCP, 1 << (inetInfo - 1), 0}, 1<<tcpEstablished)
		for _, m := range askKernel(append(request, make([]byte, inetRequestSize-len(request))...), unix.NLM_F_DUMP, inetMessageSize) {
			if _, ours := flows[linkAt(m[inetInodeAt:])]; ours {
				flows[linkAt(m[inetInodeAt:])] = flowOf(attribute(m[inetMessageSize:], inetInfo))
			}
		}
	}
	return flows
}

func flowOf(attribute []byte) diagnose.Flow {
	var info unix.TCPInfo
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&info)), unsafe.Sizeof(info)), attribute)
	return diagnose.Flow{
		Bytes: info.Bytes_acked + info.Bytes_received,
		// The opening of a connection counts as one byte. The times say how many milliseconds ago, by a coarse clock.
		Asked: info.Bytes_acked > 1 && (info.Bytes_received == 0 || info.Last_data_sent < info.Last_data_recv),
	}
}

// unixPeer returns the link of the other end of a Unix socket, or "" if that cannot be learnt.
func unixPeer(link string) string {
	inode, _ := strconv.ParseUint(strings.Trim(link, "socket:[]"), 10, 32)
	const all = ^uint32(0) // of the states, and for no cookie
	request, _ := binary.Append([]byte{unix.AF_UNIX, 0, 0, 0}, binary.NativeEndian, []uint32{all, uint32(inode), unixShowPeer, all, all})
	for _, m := range askKernel(request, 0, unixMessageSize) {
		if peer := attribute(m[unixMessageSize:], unixPeerInode); len(peer) >= 4 {
			return linkAt(peer)
		}
	}
	return ""
}

func linkAt(inode []byte) string {
	return socketLink(strconv.FormatUint(uint64(binary.NativeEndian.Uint32(inode)), 10))
}

// askKernel returns the replies to one request, each of at least minSize bytes.
func askKernel(request []byte, flags uint16, minSize int) (messages [][]byte) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	header, _ := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{
		Len: uint32(unix.SizeofNlMsghdr + len(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | flags,
	})
	_, err = unix.Write(fd, append(header, request...))
	for err == nil {
		var n int
		data := make([]byte, 32<<10)
		n, _, err = unix.Recvfrom(fd, data, unix.MSG_DONTWAIT)
		replies, _ := syscall.ParseNetlinkMessage(data[:max(0, n)])
		for _, reply := range replies {
			if len(reply.Data) < minSize || reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return messages
			}
			messages = append(messages, reply.Data)
		}
	}
	return messages
}

// attribute returns the value of one among a message's attributes, or nil.
func attribute(attributes []byte, kind uint16) []byte {
	for len(attributes) >= unix.SizeofRtAttr {
		size := min(len(attributes), max(unix.SizeofRtAttr, int(binary.NativeEndian.Uint16(attributes))))
		if binary.NativeEndian.Uint16(attributes[2:]) == kind {
			return attributes[unix.SizeofRtAttr:size]
		}
		attributes = attributes[min(len(attributes), (size+3)&^3):]
	}
	return nil
}
