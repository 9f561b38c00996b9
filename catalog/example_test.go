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
	tools := catalog.New(servers...)
	fmt.Println(tools.Nearest("travel_bok", 3, nil))

	book, _ := tools.Tool("travel.book")
	args, _ := book.Check([]byte(`{"city": "Oslo", "seats": "8"}`))
	fmt.Println(string(args))
	_, err = book.Check([]byte(`{"seats": "many"}`))
	fmt.Println(err)
	// Output:
	// [travel.book]
	// {"city": "Oslo", "seats": 8}
	// city: required, but missing; seats: got string, want integer
}
