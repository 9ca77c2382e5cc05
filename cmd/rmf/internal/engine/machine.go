package engine

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// Machine holds the options that limit the resources of a command.
type Machine struct {
	Threads   Integer  `json:"threads" group:"Machine" placeholder:"N" help:"Threads to use (default: all cores). The numbers do not depend on it."`
	MaxMemory ByteSize `json:"max_memory" group:"Machine" placeholder:"SIZE" help:"Memory limit of the process, such as 500MB or 2GiB (default 8GiB, or the cgroup's limit if lower)."`
	Stats     bool     `json:"stats" group:"Machine" help:"Print the time and the work of the computation on standard error."`
}

func (m Machine) machine() Machine { return m }

// Machine returns the resource options of the request's command.
func (r Request) Machine() Machine { return r.Command.machine() }

// Of the memory limit, executableBytes is for the resident pages of the program, and runtimeBytes for the Go
// runtime and the output buffers.
const (
	executableBytes = 20 << 20
	runtimeBytes    = 8 << 20
)

var readDefaultMemoryLimit = sync.OnceValue(func() int64 {
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 { // it fails where there is no limit
		return int64(min(limit, uint64(fault.DefaultMemory)))
	}
	return fault.DefaultMemory
})

// ComputeHeapLimit returns the argument of [runtime/debug.SetMemoryLimit] that keeps garbage within the memory limit.
// The heap can overshoot it by the allocations during one collection, so a quarter is left free.
func (m Machine) ComputeHeapLimit() int64 {
	return (runtimeBytes + m.computeBudget()) / 4 * 3
}

// computeBudget returns the bytes that remain for the state and the results. No process fits in a limit below the
// fixed overhead, so half of such a limit is the budget.
func (m Machine) computeBudget() int64 {
	limit := int64(m.MaxMemory)
	if limit == 0 {
		limit = readDefaultMemoryLimit()
	}
	return max(limit-executableBytes-runtimeBytes, min(limit/2+1, runtimeBytes))
}
