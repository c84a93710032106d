package proc

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

const (
	maxSocketTable = 8 << 20
	// These are as /proc/net writes them.
	tcpListening  = "0A"
	unixListening = "00010000"
	unixConnected = "03"
)

// sockets names a tree's sockets by their links. It reads the system's tables, which is slow, at
// most once for a sample, and only for a socket that it has not met.
type sockets struct {
	earlier, met, tables map[string]diagnose.File
}

func (s *sockets) nextSample() {
	if len(s.met) > 0 {
		s.earlier = s.met
	}
	s.met, s.tables = nil, nil
}

func (s *sockets) find(pid int, link string) diagnose.File {
	f, known := s.earlier[link]
	if !known {
		if s.tables == nil {
			s.tables = readSockets(pid)
		}
		f, known = s.tables[link]
	}
	if f.ID = link; known {
		if s.met == nil {
			s.met = map[string]diagnose.File{}
		}
		s.met[link] = f
	}
	return f
}

func socketLink(inode string) string { return "socket:[" + inode + "]" }

// readSockets returns the sockets that listen or are connected, in the network namespace of pid.
func readSockets(pid int) map[string]diagnose.File {
	found := map[string]diagnose.File{}
	rows := func(table string, visit func(fields []string)) {
		for line := range strings.Lines(string(readFile(procPath(pid, table), maxSocketTable))) {
			if fields := strings.Fields(line); len(fields) > 6 {
				visit(fields)
			}
		}
	}
	tcp := func(fields []string) {
		switch {
		case len(fields) < 10:
		case fields[3] == tcpListening:
			found[socketLink(fields[9])] = diagnose.File{Kind: diagnose.Listener, Port: int(address(fields[1]).Port())}
		default:
			found[socketLink(fields[9])] = diagnose.File{Kind: diagnose.Connection, Name: address(fields[2]).String()}
		}
	}
	rows("net/tcp", tcp)
	rows("net/tcp6", tcp)
	rows("net/unix", func(fields []string) {
		if fields[3] == unixListening {
			found[socketLink(fields[6])] = diagnose.File{Kind: diagnose.Listener, Name: strings.Join(fields[7:], " ")}
		} else if fields[5] == unixConnected {
			found[socketLink(fields[6])] = diagnose.File{Kind: diagnose.UnixSocket}
		}
	})
	return found
}

// address reads one of /proc/net/tcp's, which is written as 32-bit words in the machine's byte order.
func address(text string) netip.AddrPort {
	host, port, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for word := range slices.Chunk(raw[:len(raw)/4*4], 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	addr, _ := netip.AddrFromSlice(raw)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(addr.Unmap(), uint16(number))
}

// Sizes and offsets in linux/inet_diag.h.
const (
	diagRequestSize = 56
	diagMessageSize = 72
	diagInodeAt     = 68
	diagInfo        = 2
	tcpEstablished  = 1
)

// traffic returns how many bytes have crossed each of these TCP connections. /proc does not count
// what goes through send and recv, so this asks sock_diag(7). Where that is denied, each count is 0.
func traffic(links []string) map[string]uint64 {
	if len(links) == 0 {
		return nil
	}
	counts := map[string]uint64{}
	for _, link := range links {
		counts[link] = 0
	}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		for _, m := range establishedSockets(family) {
			link := socketLink(strconv.FormatUint(uint64(binary.NativeEndian.Uint32(m[diagInodeAt:])), 10))
			if _, ours := counts[link]; ours {
				counts[link] = bytesCrossed(m[diagMessageSize:])
			}
		}
	}
	return counts
}

func establishedSockets(family byte) (messages [][]byte) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	request, _ := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{
		Len: unix.SizeofNlMsghdr + diagRequestSize, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
	})
	request = binary.NativeEndian.AppendUint32(append(request, family, unix.IPPROTO_TCP, 1<<(diagInfo-1), 0), 1<<tcpEstablished)
	_, err = unix.Write(fd, append(request, make([]byte, diagRequestSize-8)...))
	for err == nil {
		var n int
		data := make([]byte, 32<<10)
		n, _, err = unix.Recvfrom(fd, data, unix.MSG_DONTWAIT)
		replies, _ := syscall.ParseNetlinkMessage(data[:max(0, n)])
		for _, reply := range replies {
			if len(reply.Data) < diagMessageSize || reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return messages
			}
			messages = append(messages, reply.Data)
		}
	}
	return messages
}

// bytesCrossed finds the tcp_info among a message's attributes.
func bytesCrossed(attributes []byte) uint64 {
	const acked, received = unsafe.Offsetof(unix.TCPInfo{}.Bytes_acked), unsafe.Offsetof(unix.TCPInfo{}.Bytes_received)
	for len(attributes) >= unix.SizeofRtAttr {
		size, kind := int(binary.NativeEndian.Uint16(attributes)), binary.NativeEndian.Uint16(attributes[2:])
		if info := attributes[unix.SizeofRtAttr:]; kind == diagInfo && len(info) >= int(received)+8 {
			return binary.NativeEndian.Uint64(info[acked:]) + binary.NativeEndian.Uint64(info[received:])
		}
		attributes = attributes[min(len(attributes), max(unix.SizeofRtAttr, (size+3)&^3)):]
	}
	return 0
}
