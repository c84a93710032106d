package proc

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

const (
	maxSocketTable = 8 << 20
	// These are as /proc/net writes them.
	tcpListening  = "0A"
	tcpTimeWait   = "06"
	unixListening = "00010000"
	unixConnected = "03"
)

// sockets names a tree's sockets by their links. It reads the system's tables, which is slow, at
// most once for a sample, and only for a socket that it has not met.
type sockets struct {
	earlier, met, tcp, unix map[string]diagnose.File
}

func (s *sockets) nextSample() {
	if len(s.met) > 0 {
		s.earlier = s.met
	}
	s.met, s.tcp, s.unix = nil, nil, nil
}

func (s *sockets) find(pid, fd int, link string) diagnose.File {
	f, known := s.earlier[link]
	if !known {
		f, known = s.lookUp(pid, fd, link)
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

// lookUp also reports whether its answer will hold. It reads only the table of the socket's protocol, where that shows.
func (s *sockets) lookUp(pid, fd int, link string) (f diagnose.File, lasts bool) {
	name := make([]byte, 32)
	_, err := unix.Getxattr(descriptorPath(pid, fd), "system.sockprotoname", name)
	if err != nil || strings.HasPrefix(string(name), "UNIX") {
		if s.unix == nil {
			s.unix = unixSockets(pid)
		}
		if f, lasts = s.unix[link]; f.Kind == diagnose.UnixSocket {
			f.Far = unixPeer(link)
			f.Name = s.unix[f.Far].Name
		}
	}
	if err != nil && !lasts || strings.Contains(string(name), "TCP") {
		if s.tcp == nil {
			s.tcp = tcpSockets(pid)
		}
		f, lasts = s.tcp[link]
		// A connection that has not been accepted leads to the listener only for now.
		lasts = lasts && s.tcp[f.Far].Kind != diagnose.Listener
	}
	return f, lasts
}

// rows visits those of a table in the network namespace of pid.
func rows(pid int, table string, visit func(fields []string)) {
	for line := range strings.Lines(string(readFile(procPath(pid, table), maxSocketTable))) {
		if fields := strings.Fields(line); len(fields) > 6 {
			visit(fields)
		}
	}
}

// tcpSockets returns those that listen or are connected.
func tcpSockets(pid int) map[string]diagnose.File {
	found := map[string]diagnose.File{}
	type route struct{ near, far netip.AddrPort }
	connections, listeners := map[route]string{}, map[uint16]string{}
	tcp := func(fields []string) {
		switch {
		case len(fields) < 10 || fields[3] == tcpTimeWait:
		case fields[3] == tcpListening:
			port := address(fields[1]).Port()
			found[socketLink(fields[9])], listeners[port] = diagnose.File{Kind: diagnose.Listener, Port: int(port)}, socketLink(fields[9])
		default:
			connections[route{address(fields[1]), address(fields[2])}] = socketLink(fields[9])
		}
	}
	rows(pid, "net/tcp", tcp)
	rows(pid, "net/tcp6", tcp)
	for r, link := range connections {
		far := connections[route{r.far, r.near}]
		if far == socketLink("0") {
			far = listeners[r.far.Port()]
		}
		found[link] = diagnose.File{Kind: diagnose.Connection, Name: r.far.String(), Far: far, FarPort: int(r.far.Port())}
	}
	return found
}

// unixSockets returns those that listen or are connected, each with its own name.
func unixSockets(pid int) map[string]diagnose.File {
	found := map[string]diagnose.File{}
	rows(pid, "net/unix", func(fields []string) {
		if name := strings.Join(fields[7:], " "); fields[3] == unixListening {
			found[socketLink(fields[6])] = diagnose.File{Kind: diagnose.Listener, Name: name}
		} else if fields[5] == unixConnected {
			found[socketLink(fields[6])] = diagnose.File{Kind: diagnose.UnixSocket, Name: name}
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
