package proc

import (
	"encoding/binary"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"shellhelper/internal/diagnose"
)

// What a thread waits for does not show here. So a sample says whether a tree works and where it
// listens, and never that it is stuck.

type inspector struct{}

func newInspector(*os.File) inspector { return inspector{} }

func (inspector) inspect(members []Process, _ diagnose.File) (s diagnose.Sample) {
	ports := listeners()
	for _, p := range members {
		member := sampled(p)
		member.CPU, member.Files = p.cpu, ports[p.PID]
		member.Read, member.Written, member.Writes = p.io.ReadTransferCount, p.io.WriteTransferCount, p.io.WriteOperationCount
		s.Processes = append(s.Processes, member)
	}
	return s
}

var getExtendedTCPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")

// listeners returns the TCP ports of each process.
func listeners() map[int][]diagnose.File {
	const ownersOfListeners, tableSize = 3, 256 << 10
	found, table := map[int][]diagnose.File{}, make([]byte, tableSize)
	// These are the sizes and offsets of MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID.
	for _, layout := range []struct{ family, size, port, pid int }{{windows.AF_INET, 24, 8, 20}, {windows.AF_INET6, 56, 20, 52}} {
		size := uint32(tableSize)
		failure, _, _ := getExtendedTCPTable.Call(uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, uintptr(layout.family), ownersOfListeners, 0)
		for i := 0; failure == 0 && i < int(binary.LittleEndian.Uint32(table)); i++ {
			row := table[4+i*layout.size:]
			pid := int(binary.LittleEndian.Uint32(row[layout.pid:]))
			found[pid] = append(found[pid], diagnose.File{Kind: diagnose.Listener, Port: int(binary.BigEndian.Uint16(row[layout.port:]))})
		}
	}
	return found
}

func commandLine(int, Mask) string { return "" }

// LockedFiles finds none here.
func LockedFiles(int) []string { return nil }

// AskJVM gets no answer here.
func AskJVM(int, time.Time) string { return "" }

// CanDump is always false here.
func CanDump(int) bool { return false }
