// Package local is the [store.KV] that the processes of one machine share: a
// badger database in a folder of the state directory. Start at [Open].
//
// Only one process can have badger open. The first to take the folder's lock is
// the owner (owner.go), and serves the others, its clients (client.go), over a
// Unix socket (wire.go). When the owner ends, a client takes the lock and
// repeats the requests that were in flight (shared.go). While there is no owner,
// a write that can wait for one is left in a file (journal.go).
//
// Badger trusts its files, so they are checked before it opens them (inspect.go,
// tidy.go) and while it runs (watch.go). [Repair] reads them without it.
package local
