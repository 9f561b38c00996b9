package router_test

import (
	"fmt"
	"log"

	"contextweaver/catalog"
	"contextweaver/router"
)

func Example() {
	servers, err := catalog.Parse("bigquery.yaml", []byte(`
tools:
  - name: list_datasets
    description: List the datasets.
  - name: run_query
    description: Execute a SQL query and return rows.
    annotations: {readOnlyHint: true}
    inputSchema:
      required: [sql]
      properties: {project: {type: string}, sql: {type: string}, max_results: {type: integer}}
`))
	if err != nil {
		log.Fatal(err)
	}
	r := router.New(catalog.New(servers...))
	for _, match := range r.Search("running SQL queries", router.Options{Limit: 1}) {
		fmt.Println(router.Card(match.Tool))
	}
	// Output:
	// bigquery.run_query(sql, project?, max_results?: int) [read-only] Execute a SQL query and return rows.
}
