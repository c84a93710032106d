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
	"slices"
	"strconv"
	"syscall"
	"time"

	"shellhelper/internal/ioqueue"
)

// A sandbox hides the store, so a command in one reaches it through its helper. The command still
// reads and writes the workspace itself, with its own rights. Each request has a connection: a line
// of JSON and a body go one way, and a line of JSON and a body come back.

type request struct {
	Key, Action string
	ID          string
	Sum         Sum
	Size        int64
}

type response struct{ Error string }

var errNoHelper = errors.New("the helper that has the store does not answer")

// knownErrors keep their meaning on the way.
var knownErrors = []error{errMoved, errNotSaved, errOverLimit, errDiskFull}

// atSocket calls use with a short name for path, since the name of a socket has only about 100 bytes.
// Only Linux has a sandbox, and only there does it work.
func atSocket[T any](path string, use func(*net.UnixAddr) (T, error)) (none T, _ error) {
	dir, err := os.OpenFile(filepath.Dir(path), onlyPath, 0)
	if err != nil {
		return none, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: "/proc/self/fd/" + strconv.Itoa(int(dir.Fd())) + "/" + filepath.Base(path)})
}

func dial(path string) (*net.UnixConn, error) {
	return atSocket(path, func(a *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, a) })
}

// A remoteStore is a Store on the other side of a socket.
type remoteStore struct{ socket, key string }

// DialStore returns the store that a Server has under key.
func DialStore(socket, key string) Store { return remoteStore{socket, key} }

// open returns the answer's body. send may be nil, and the connection then stays open both ways.
func (s remoteStore) open(r request, send func(io.Writer) error) (body io.Reader, _ io.Closer, err error) {
	conn, err := dial(s.socket)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errNoHelper, reason(err))
	}
	r.Key = s.key
	// After a failure to send, the answer says why.
	if _ = json.NewEncoder(conn).Encode(r); send != nil {
		_, _ = send(conn), conn.CloseWrite()
	}
	var answer response
	reader := bufio.NewReader(conn)
	line, _ := reader.ReadBytes('\n')
	if json.Unmarshal(line, &answer) != nil {
		err = errNoHelper
	} else if i := slices.IndexFunc(knownErrors, func(known error) bool { return known.Error() == answer.Error }); i >= 0 {
		err = knownErrors[i]
	} else if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		_ = conn.Close()
	}
	return reader, conn, err
}

// ask gives the answer's body to receive, which may be nil.
func (s remoteStore) ask(r request, send func(io.Writer) error, receive func(io.Reader) error) error {
	body, conn, err := s.open(r, send)
	if err != nil {
		return err
	}
	defer conn.Close()
	if receive == nil {
		return nil
	}
	return receive(body)
}

func (s remoteStore) List() (all []Header, err error) {
	err = s.ask(request{Action: "list"}, nil, func(r io.Reader) error { return json.NewDecoder(r).Decode(&all) })
	return all, err
}

func (s remoteStore) Load(id string) (c *Change, err error) {
	err = s.ask(request{Action: "load", ID: id}, nil, func(r io.Reader) (err error) {
		c, err = decodeChange(r)
		return err
	})
	return c, err
}

func (s remoteStore) write(c *Change) error { return s.ask(request{Action: "write"}, c.encode, nil) }

func (s remoteStore) lacks(sums []Sum) (lacking []Sum, err error) {
	err = s.ask(request{Action: "lacks"},
		func(w io.Writer) error { return binary.Write(w, order, sums) },
		func(r io.Reader) error { return json.NewDecoder(r).Decode(&lacking) })
	return lacking, err
}

func (s remoteStore) fetch(state *State, to io.Writer) error {
	return s.ask(request{Action: "fetch", Sum: state.sum, Size: state.size}, nil, func(r io.Reader) error { return copyChecked(to, r, state) })
}

func (s remoteStore) keep(state *State, from io.Reader) error {
	return s.ask(request{Action: "keep", Sum: state.sum, Size: state.size}, func(w io.Writer) error {
		_, err := io.CopyN(w, from, state.size)
		return err
	}, nil)
}

func (s remoteStore) sync() error { return s.ask(request{Action: "sync"}, nil, nil) }

func (s remoteStore) lockUndo() (func(), error) {
	_, conn, err := s.open(request{Action: "lock"}, nil)
	return func() { _ = conn.Close() }, err
}

// MakeSocketFolder returns the folder in which helpers listen, or "" if it cannot be made.
func MakeSocketFolder() string {
	dir := filepath.Join(Home(), "sockets")
	if Home() == "" || makePrivate(dir) != nil {
		return ""
	}
	return dir
}

// A Server lets confined commands use the stores of trackers.
type Server struct {
	Socket   string
	listener *net.UnixListener
}

// Serve listens in dir until Close, or returns nil if it cannot. find returns the tracker that a key is for, or nil.
func Serve(dir string, find func(key string) *Tracker) *Server {
	if dir == "" {
		return nil
	}
	for _, name := range listFolder(dir) { // A helper that was killed has left its socket.
		if path := filepath.Join(dir, name); isStale(path) {
			_ = os.Remove(path)
		}
	}
	s := &Server{Socket: filepath.Join(dir, newID()+newID())}
	var err error
	if s.listener, err = atSocket(s.Socket, func(a *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", a) }); err != nil {
		return nil
	}
	s.listener.SetUnlinkOnClose(false)
	go func() {
		for {
			conn, err := s.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // Descriptors may be short for a while.
				time.Sleep(100 * time.Millisecond)
				continue
			}
			go answer(conn, find)
		}
	}()
	return s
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
		_ = s.listener.Close()
		ioqueue.Within(time.Second, func() error { return os.Remove(s.Socket) })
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
