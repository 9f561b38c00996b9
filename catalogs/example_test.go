package catalogs_test

import (
	"fmt"
	"log"

	"contextweaver/catalog"
	"contextweaver/catalogs"
)

func Example() {
	data, err := catalogs.FS.ReadFile("devops.yaml")
	if err != nil {
		log.Fatal(err)
	}
	servers, err := catalog.Parse("devops.yaml", data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(catalog.New(servers...).Tools()), "tools on", len(servers), "servers")
	// Output: 60 tools on 10 servers
}
