package changes

import (
	"bufio"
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
