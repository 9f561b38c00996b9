package speed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"contextweaver/catalog"
	"contextweaver/catalogs"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

// A market is servers that offer the shipped catalogs' tools again and again, for invented products.
// Every word is thus in a great many tools, which is the hard case for an index.
type market struct {
	servers testbed.Object
	queries []string
}

func newMarket(b *testing.B, size int) market {
	const toolsPerServer = 10_000
	models, random := shippedTools(b), rand.New(rand.NewPCG(1, 1))
	m := market{servers: testbed.Object{}}
	var product string
	for name := "s"; size > 0; name, size = fmt.Sprint("s", len(m.servers)), size-toolsPerServer {
		tools := make([]testbed.Object, min(size, toolsPerServer))
		for n := range tools {
			if n%len(models) == 0 {
				product = inventedWord(random)
			}
			model := models[n%len(models)]
			tools[n] = testbed.Object{
				"name": product + "_" + model.Server + "_" + model.Name, "description": model.Description + " For " + product + ".", "inputSchema": model.InputSchema,
			}
			words := strings.Fields(model.Description)
			m.queries = append(m.queries, strings.Join(words[:min(len(words), 8)], " ")+" in "+product)
		}
		m.servers[name] = testbed.Mock(b, "-extra-tools", testbed.WriteFile(b, "tools.json", tools))
	}
	random.Shuffle(len(m.queries), func(i, j int) { m.queries[i], m.queries[j] = m.queries[j], m.queries[i] })
	return m
}

func shippedTools(b *testing.B) (tools []*catalog.Tool) {
	for _, name := range []string{"devops.yaml", "reference.json"} {
		data, _ := catalogs.FS.ReadFile(name)
		servers, err := catalog.Parse(name, data)
		if err != nil {
			b.Fatal(err)
		}
		tools = append(tools, catalog.New(servers...).Tools()...)
	}
	return tools
}

func inventedWord(random *rand.Rand) string {
	var word []byte
	for range 4 {
		word = append(word, "bdfgklmnprstvz"[random.IntN(14)], "aiou"[random.IntN(4)])
	}
	return string(word)
}

// searching makes a search, and checks that it finds the product that the query ends with.
func (c contender) searching(client *testbed.Client, query string) time.Duration {
	started := time.Now()
	found := client.Call(c.search, testbed.Object{"query": query})
	took := time.Since(started)
	found.OK(query[strings.LastIndex(query, " ")+1:])
	return took
}

// BenchmarkBrowse compares a search, each time for something else, with one small call made directly.
func BenchmarkBrowse(b *testing.B) {
	for _, size := range []int{500, 10_000, 100_000} {
		b.Run(fmt.Sprint(size, "-tools"), func(b *testing.B) {
			var runners []*runner
			for _, e := range []echo{goEcho, npmEcho} {
				runners = append(runners, &runner{name: "direct call, " + e.name, work: e.calling(b, direct, direct.open(b, testbed.Object{"s": e.server(b)}))})
			}
			m := newMarket(b, size)
			for _, c := range gateways() {
				client, n := c.open(b, m.servers), 0
				if c.name == contextweaver.name { // a large server may take longer to list than a browse waits
					for name := range m.servers {
						client.Execute(name+".say", goEcho.args).OK()
					}
				}
				runners = append(runners, &runner{name: c.name, memoryMB: c.peakMB(b, client.Cmd.Process.Pid), work: func() time.Duration {
					n++
					return c.searching(client, m.queries[n%len(m.queries)])
				}})
			}
			race(b, smallRounds, runners...)
		})
	}
}

// BenchmarkStart times the way from starting the program to the first search, or without a gateway to the first list of tools.
// The round that does not count is the earlier run. The memory is that at rest, a second later.
func BenchmarkStart(b *testing.B) {
	b.Run("3-npm-servers", func(b *testing.B) {
		start(b, "sum of two numbers get-sum", testbed.Object{
			"s": testbed.RealServer(b, "everything"), "files": testbed.RealServer(b, "filesystem", b.TempDir()), "memory": testbed.RealServer(b, "memory"),
		})
	})
	for _, size := range []int{500, 10_000} {
		b.Run(fmt.Sprint(size, "-tools"), func(b *testing.B) {
			m := newMarket(b, size)
			start(b, m.queries[0], m.servers)
		})
	}
}

func start(b *testing.B, query string, servers testbed.Object) {
	var runners []*runner
	for _, c := range everyone() {
		stateDir := b.TempDir()
		launch := func() (*testbed.Client, time.Duration) {
			cmd, started := c.command(b, stateDir, servers), time.Now()
			client := testbed.Start(b, cmd).Initialize(testbed.Object{})
			if c.search == "" {
				client.Request(protocol.ListTools, testbed.Object{})
				return client, time.Since(started)
			}
			return client, time.Since(started) + c.searching(client, query)
		}
		r := &runner{name: c.name, work: func() time.Duration {
			client, took := launch()
			client.Close()
			return took
		}}
		if c.search != "" {
			r.memoryMB = func() float64 {
				client, _ := launch()
				time.Sleep(time.Second)
				return testbed.MemoryMB(b, client.Cmd.Process.Pid, "VmRSS")
			}
		}
		runners = append(runners, r)
	}
	race(b, 11, runners...)
}
