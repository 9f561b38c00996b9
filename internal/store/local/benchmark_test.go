package local_test

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
	"contextweaver/internal/store/storetest"
)

// reportResident does nothing on a system without /proc.
func reportResident(b *testing.B, unit string) {
	var size, pages int
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &size, &pages); err == nil {
		b.ReportMetric(float64(pages*os.Getpagesize())/(1<<20), unit)
	}
}

func BenchmarkMemoryAfter50000Commits(b *testing.B) {
	kv, value, n := storetest.Open(b, b.TempDir()), strings.Repeat("v", 300), 0
	local.OnIdle(debug.FreeOSMemory) // as the command does
	for b.Loop() {
		for range 50_000 {
			n++
			must(b, put(b.Context(), kv, fmt.Sprintf("event/%012d", n), value))
		}
	}
	reportResident(b, "busy-MB")
	time.Sleep(3 * time.Second)
	reportResident(b, "idle-MB")
}

func BenchmarkScanMillionRows(b *testing.B) {
	kv, value := storetest.Open(b, b.TempDir()), make([]byte, 100)
	var batch store.Batch
	for n := range 1_000_000 {
		batch.Put(fmt.Sprintf("event/%012d", n), value)
		if len(batch.Ops) == 250 {
			must(b, kv.Commit(b.Context(), batch))
			batch.Ops = nil
		}
	}
	for b.Loop() {
		for n := 0; n < 1_000_000; n += 1000 {
			items, err := kv.Scan(b.Context(), store.Range{Start: fmt.Sprintf("event/%012d", n), Limit: 1000})
			if err != nil || len(items) != 1000 {
				b.Fatal(len(items), err)
			}
		}
	}
	time.Sleep(3 * time.Second)
	reportResident(b, "idle-MB")
}

// One operation is an event with three index entries, in full batches.
func BenchmarkIndexedEvents(b *testing.B) {
	type event struct{ Tool, Text string }
	byTool := func(e event) []string { return []string{e.Tool} }
	owner, client := pair(b, b.TempDir())
	n := 0
	for name, kv := range map[string]store.KV{"owner": owner, "client": client} {
		events := store.NewTable(kv, store.TableOptions[event]{
			Name: "events", Indexes: map[string]func(event) []string{"a": byTool, "b": byTool, "c": byTool},
		})
		b.Run(name, func(b *testing.B) {
			var batch store.Batch
			for b.Loop() {
				n++
				must(b, events.Insert(&batch, "", fmt.Sprintf("%012d", n), event{fmt.Sprint(n % 50), strings.Repeat("v", 300)}))
				if len(batch.Ops)+5 > store.MaxBatchOps {
					must(b, kv.Commit(b.Context(), batch))
					batch.Ops = nil
				}
			}
		})
	}
}

func BenchmarkDrop(b *testing.B) {
	kv := storetest.Open(b, b.TempDir())
	for b.Loop() {
		must(b, put(b.Context(), kv, "k", strings.Repeat("v", 1<<20)))
		must(b, kv.DropPrefix(b.Context(), "k"))
	}
}

// What a gateway waits for when it starts.
func BenchmarkOpenAndGet(b *testing.B) {
	dir := b.TempDir()
	kv := storetest.Open(b, dir)
	must(b, put(b.Context(), kv, "k", strings.Repeat("v", 20_000)))
	for b.Loop() {
		b.StopTimer()
		must(b, kv.Close())
		b.StartTimer()
		kv = storetest.Open(b, dir)
		_, err := kv.Get(b.Context(), "k")
		must(b, err)
	}
}

// reportPeak reports the most that the process has had resident, so run its benchmark alone.
func reportPeak(b *testing.B) {
	var kilobytes float64
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kilobytes); err == nil {
		b.ReportMetric(kilobytes/1024, "peak-MB")
	}
}

// One operation writes 128 MB without a break, as events and as chunks of artifacts do.
func BenchmarkSustainedWrites(b *testing.B) {
	for name, size := range map[string]int{"rows": 500, "chunks": 32 << 10} {
		b.Run(name, func(b *testing.B) {
			kv, value, n := storetest.Open(b, b.TempDir()), make([]byte, size), 0
			for b.Loop() {
				var batch store.Batch
				for range 128 << 20 / size {
					n++
					batch.Put(fmt.Sprintf("row/%012d", n), value)
					if len(batch.Ops)*size >= 100_000 {
						batch.Put(fmt.Sprintf("index/%012d", n), nil)
						must(b, kv.Commit(b.Context(), batch))
						batch.Ops = nil
					}
				}
			}
			reportPeak(b)
		})
	}
}
