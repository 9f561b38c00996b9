// Relay is the least that can stand between an agent and a server: it copies bytes both ways, and reads none.
//
//	relay COMMAND [ARG...]   between standard input and output and a program
//	relay -to HOST:PORT      between a free loopback port and another
package main

import (
	"flag"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
)

func main() {
	address := flag.String("to", "", "relay TCP connections to this address")
	flag.Parse()
	if *address != "" {
		log.Fatal(relayTCP(*address))
	}
	cmd := exec.Command(flag.Arg(0), flag.Args()[1:]...)
	// Given the files themselves, the program would inherit them and nothing would be relayed.
	cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}

func relayTCP(address string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	log.Printf("serving http://%s/mcp", listener.Addr())
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		go pour(client, server)
		go pour(server, client)
	}
}

func pour(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, from) // either side may hang up
}
