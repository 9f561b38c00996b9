// Route ranks the tools of a snapshot for a request, with no server and no network.
//
//	go run ./examples/route -snapshot tools.json "page the engineer on call"
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"

	"contextweaver/catalog"
	"contextweaver/catalogs"
	"contextweaver/router"
)

func main() {
	path := flag.String("snapshot", "", "a file from `contextweaver catalog snapshot`; default: a shipped one")
	flag.Parse()
	servers, err := read(*path)
	if err != nil {
		log.Fatal(err)
	}
	tools := catalog.New(servers...)
	fmt.Println(len(tools.Tools()), "tools on", len(tools.Servers()), "servers")
	warn(servers)

	// A team's own words are in no description, but earlier requests can teach them.
	ranker := router.New(tools).Learn(map[string][]string{"pagerduty.list_incidents": {"which service is on fire"}})
	for _, match := range ranker.Search(cmp.Or(flag.Arg(0), "what is on fire?"), router.Options{Limit: 3}) {
		fmt.Println(router.Card(match.Tool))
	}
}

func read(path string) ([]catalog.Server, error) {
	if path != "" {
		return catalog.Load(path)
	}
	data, err := catalogs.FS.ReadFile("devops.yaml")
	if err != nil {
		return nil, err
	}
	return catalog.Parse("devops.yaml", data)
}

// warn names the definitions that are of no use, and those whose arguments cannot be checked.
func warn(servers []catalog.Server) {
	for _, server := range servers {
		for _, err := range server.Skipped {
			log.Printf("%s: %v", server.Name, err)
		}
		for _, tool := range server.Tools {
			if err := tool.SchemaError(); err != nil {
				log.Printf("%s: %v", tool.ID, err)
			}
		}
	}
}
