package catalog_test

import (
	"fmt"
	"log"

	"contextweaver/catalog"
)

func Example() {
	servers, err := catalog.Parse("travel.yaml", []byte(`
tools:
  - name: book
    inputSchema:
      required: [city]
      properties: {city: {type: string}, seats: {type: integer}}
`))
	if err != nil {
		log.Fatal(err)
	}
	book, _ := catalog.New(servers...).Tool("travel.book")
	args, _ := book.Check([]byte(`{"city": "Oslo", "seats": "8"}`))
	fmt.Println(string(args))
	_, err = book.Check([]byte(`{"seats": "many"}`))
	fmt.Println(err)
	// Output:
	// {"city": "Oslo", "seats": 8}
	// city: required, but missing; seats: got string, want integer
}
