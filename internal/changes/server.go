package changes

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"shellhelper/internal/ioqueue"
)

// MakeSocketFolder returns the folder in which helpers listen, or "" if it cannot be made.
func MakeSocketFolder() string {
	if Home() == "" || makePrivate(socketFolder(Home())) != nil {
		return ""
	}
	return socketFolder(Home())
}

func socketFolder(home string) string { return filepath.Join(home, "sockets") }

// A Server lets confined commands use the stores of trackers.
type Server struct {
	Socket string
	find   func(key string) *Tracker

	mu       sync.Mutex // lets one Listen at a time look at the disk
	listener atomic.Pointer[net.UnixListener]
}

// NewServer returns a server for the store at home. find returns the tracker that a key is for, or nil.
func NewServer(home string, find func(key string) *Tracker) *Server {
	return &Server{Socket: filepath.Join(socketFolder(home), newID()+newID()), find: find}
}

// Listen makes the socket if it is not there, as after the user has cleared the cache. s may be nil.
func (s *Server) Listen() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !timeOf(s.Socket).IsZero() {
		return
	}
	dir := filepath.Dir(s.Socket)
	_ = makePrivate(dir)
	for _, name := range listFolder(dir) { // A helper that was killed has left its socket.
		if path := filepath.Join(dir, name); isStale(path) {
			_ = os.Remove(path)
		}
	}
	if listener, err := atSocket(s.Socket, func(a *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", a) }); err == nil {
		listener.SetUnlinkOnClose(false) // Its short name is no longer valid.
		s.replace(listener)
		go s.accept(listener)
	}
}

func (s *Server) replace(listener *net.UnixListener) {
	if old := s.listener.Swap(listener); old != nil {
		_ = old.Close()
	}
}

func (s *Server) accept(listener net.Listener) {
	for {
		if conn, err := listener.Accept(); err == nil {
			go answer(conn, s.find)
		} else if errors.Is(err, net.ErrClosed) {
			return
		} else { // Descriptors may be short for a while.
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// isStale goes by age and then by a refusal, since a new socket may not be listening yet.
func isStale(socket string) bool {
	if time.Since(timeOf(socket)) < time.Hour {
		return false
	}
	conn, err := dial(socket)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// Close does not wait for the requests that are being answered. s may be nil.
func (s *Server) Close() {
	if s != nil {
		s.replace(nil)
		_, _ = ioqueue.Within(time.Second, func() error { return os.Remove(s.Socket) })
	}
}

// maxRecord is above the size of a change in which every tracked path was replaced by another.
const maxRecord = 256 << 20

func answer(conn net.Conn, find func(key string) *Tracker) {
	defer conn.Close()
	var r request
	body := bufio.NewReader(conn)
	line, _ := body.ReadSlice('\n')
	_ = json.Unmarshal(line, &r)
	err, send := errors.New("this workspace is not tracked"), func() {}
	if t := find(r.Key); t != nil && t.isReady.Load() {
		send, err = act(t.store, r, body, conn)
	}
	if isDiskFull(err) {
		err = errDiskFull
	}
	if err != nil {
		_ = json.NewEncoder(conn).Encode(response{reason(err).Error()})
		return
	}
	_ = json.NewEncoder(conn).Encode(response{})
	send()
}

// act does what r asks. send is then called to write the answer's body.
func act(s *diskStore, r request, body io.Reader, to io.Writer) (send func(), err error) {
	state, nothingMore := &State{kind: file, sum: r.Sum, size: max(r.Size, 0)}, func() {}
	asJSON := func(value any, err error) (func(), error) {
		return func() { _ = json.NewEncoder(to).Encode(value) }, err
	}
	switch r.Action {
	case "list":
		return asJSON(s.List())
	case "load":
		c, err := s.Load(r.ID)
		return func() { _ = c.encode(to) }, err
	case "write":
		c, err := decodeChange(io.LimitReader(body, maxRecord))
		if err != nil {
			return nil, err
		} else if old, err := s.Load(c.ID); c.Undoes == "" || err == nil && !old.Unfinished {
			return nil, errors.New("only the record of an undo that is at work can be written")
		}
		return nothingMore, s.write(c)
	case "lacks":
		data, _ := io.ReadAll(io.LimitReader(body, maxRecord/16))
		sums := make([]Sum, len(data)/len(Sum{}))
		_ = binary.Read(bytes.NewReader(data), order, sums)
		return asJSON(s.lacks(sums))
	case "fetch":
		if lacking, _ := s.lacks([]Sum{r.Sum}); len(lacking) > 0 {
			return nil, errNotSaved
		}
		return func() { _ = s.fetch(state, to) }, nil
	case "keep":
		return nothingMore, s.keep(state, body)
	case "sync":
		return nothingMore, s.sync()
	case "lock":
		unlock, err := s.lockUndo()
		return func() {
			defer unlock()
			_, _ = io.Copy(io.Discard, body)
		}, err
	}
	return nil, fmt.Errorf("there is no action %.20q", r.Action)
}
