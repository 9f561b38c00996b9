package postgres_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"contextweaver/internal/store/storetest"
)

// lostAnswer cuts the connection after a commit has been applied and before its client knows.
func lostAnswer(t *testing.T, direct string) {
	u, err := url.Parse(direct)
	storetest.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	defer listener.Close()
	var cut atomic.Bool
	go func(server string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server, &cut)
		}
	}(u.Host)
	u.Host = listener.Addr().String()

	kv := open(t, u.String())
	storetest.Must(t, count(t, kv))
	cut.Store(true)
	storetest.Must(t, count(t, kv))
	if cut.Load() {
		t.Fatal("no answer was lost")
	}
	wantCount(t, kv, 2)
}

func relay(client net.Conn, address string, cut *atomic.Bool) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	const rowOfTrue = "D\x00\x00\x00\x0b\x00\x01\x00\x00\x00\x01\x01"
	for buffer := make([]byte, 1<<16); ; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		if bytes.Contains(buffer[:n], []byte(rowOfTrue)) && cut.Swap(false) {
			return
		}
		_, _ = client.Write(buffer[:n])
	}
}
