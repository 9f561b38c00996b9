// Package pgtest runs a real PostgreSQL server for a test.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const startLimit = time.Minute

// Server is a PostgreSQL server on 127.0.0.1 that ends with its test. Call its
// methods from one goroutine at a time.
type Server struct {
	// URL names an empty database, with a password. A restart keeps it.
	URL string

	tb       testing.TB
	bin, dir string
	port     int
	password string
	process  *os.Process // nil while the server is down
	exited   chan struct{}
}

// Start returns a running server. Without PostgreSQL it skips the test, or
// fails it when CI=true.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: findPrograms(tb), password: rand.Text()}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") // Another user cannot enter tb.TempDir.
	s.must(err)
	tb.Cleanup(func() {
		s.Kill()
		s.must(os.RemoveAll(s.dir))
	})
	s.must(os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o600))
	s.must(handOver(s.dir, filepath.Join(s.dir, "password")))
	initdb := s.command("initdb", "-D", "data", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.must(listener.Close())
	s.URL = s.url("postgres")
	s.Restart()
	return s
}

// NewDatabase returns the URL of another empty database.
func (s *Server) NewDatabase() string {
	name := "db" + rand.Text()
	s.must(s.exec("CREATE DATABASE " + pgx.Identifier{name}.Sanitize()))
	return s.url(name)
}

// Kill ends the server as a crash would: with no checkpoint, and in the middle
// of whatever it was doing.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Signal(crash) // It may have exited by itself.
		<-s.exited
		s.process = nil
	}
}

// Restart kills the server if it is running, starts it, and returns once it
// has recovered and accepts queries.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	defer log.Close()
	cmd := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "")
	cmd.Stderr = log
	s.must(cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	for deadline := time.After(startLimit); s.exec("SELECT 1") != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		out, _ := os.ReadFile(log.Name())
		s.tb.Fatalf("PostgreSQL did not start:\n%s", out)
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

func (s *Server) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	s.must(dropRoot(cmd))
	return cmd
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// findPrograms returns the folder of the server's programs, which Debian keeps off the PATH.
func findPrograms(tb testing.TB) string {
	tb.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	path, err := exec.LookPath("initdb")
	if err != nil {
		const missing = "PostgreSQL is not installed; install Debian's postgresql, or put initdb on the PATH"
		if os.Getenv("CI") == "true" {
			tb.Fatal(missing)
		}
		tb.Skip(missing)
	}
	return filepath.Dir(path)
}
