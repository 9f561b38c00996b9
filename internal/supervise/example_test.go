package supervise_test

import (
	"context"
	"errors"
	"fmt"

	"contextweaver/internal/supervise"
)

// A server that cannot start says why, and its calls are known not to have run.
func ExampleStart() {
	server := supervise.Start(context.Background(), supervise.Options{Name: "files", Command: "no-such-program"})
	defer server.Close()

	_, err := server.Call(context.Background(), "tools/call", []byte(`{"name":"read_file"}`))
	fmt.Println(errors.Is(err, supervise.ErrUnavailable))
	fmt.Println(server.Err())
	// Output:
	// true
	// the program "no-such-program" was not found or cannot be run; install it, or give its full path as the command
}
