package summary

// weights has every number that says how much one thing counts against another.
// Limits of size stand beside what they limit, and shares of the budget in [sections].
var weights = struct {
	// How much each kind of term counts, beside its rarity. A plain word counts 1.
	exactTerm   float64 // an id, a version, a date, a number
	partTerm    float64 // the "12" of v2.12.5, or a word that only frames the question
	pairTerm    float64 // two words close together, as in the query
	similarTerm float64 // a synonym or an abbreviation, as a share of its word
	hintTerm    float64 // a term from the call's arguments, as a share of one from the intent

	// How much a term counts by where it stands. In a sentence of the record's own, it counts 1.
	wholeValue float64 // it is all that a value says
	inTitle    float64 // further, in a field that names the row
	inContext  float64
	inParent   float64 // in a row that encloses this one
	inLink     float64
	inPrevious float64 // in the passage before, whose subject this one may continue
	longText   float64 // the loss for each doubling of a text's length

	hasQuantity float64 // for a passage with a number, if the question asks for one
	answered    float64 // what is left of a word's weight once a better match has held it
	furtherPart float64 // of the best score, which the answer to another part of the intent must reach
	weakMatch   float64 // of the best score, under which a match is not shown
	doubt       float64 // of its room, which a lone best match leaves to a weaker one that scores as well
	resemblance float64 // what a record loses for being just like one that is shown

	nearPassage float64 // for the part of a text that a model finds near the intent, beside the terms in other parts

	// Surprise is measured in bits.
	leastSurprise float64 // worth showing
	greatSurprise float64 // worth showing whatever was asked
	askedColumn   float64 // times as much in a column that the intent names
	alarm         [severities]float64

	// A line of output is worth from 0 to about 3.
	severity     [severities]float64
	located      float64 // times as much for an error that names its file and line
	detail       float64 // times as much for "expected" within a failure
	afterError   float64 // what is left of an error's worth for each line below it
	beforeError  float64 // and above it
	inReport     float64 // and for each line either way within its own entry
	nearError    float64 // of that worth, for the line itself
	exitDecay    float64 // what is left of the exit's pull for each line above it
	nearExit     float64 // for any line, at the exit
	errorAtExit  float64 // further, as a share of its own severity
	quietEnd     float64 // the pull of an end at which no failing exit is reported
	laterExit    float64 // the pull of an exit after the first
	routinePower float64 // how fast rarity loses its meaning as less is routine
	rareLine     float64 // for a line unlike any other, where most are routine
	onsetDecay   float64 // what is left for each line between a rare one and the errors that follow
	recurring    float64 // what is left to a line of a log, or of a great many, that an earlier one is like
	common       float64 // the loss for each doubling of the lines that are alike
	library      float64 // what is left to a frame in code that is not the user's
	asked        float64 // for holding all of the intent's terms
	leastNovel   float64 // what is left to a line like many that are shown
	novelDetail  float64 // and to one with the values of a failure
	sameEntry    float64 // what is left to a line for each of its entry that is shown
	rivalry      float64 // how soon it falls to that
	brevity      float64 // the power by which a short line is preferred
	leastLine    float64 // worth showing
}{
	exactTerm:   1.5,
	partTerm:    0.3,
	pairTerm:    0.4,
	similarTerm: 0.6,
	hintTerm:    0.3,

	wholeValue: 1.4,
	inTitle:    1.15,
	inContext:  0.9,
	inParent:   0.7,
	inLink:     0.6,
	inPrevious: 0.35,
	longText:   0.25,

	hasQuantity: 1.25,
	answered:    0.15,
	furtherPart: 0.35,
	weakMatch:   0.25,
	doubt:       0.5,
	resemblance: 0.4,

	nearPassage: 4,

	leastSurprise: 2,
	greatSurprise: 5,
	askedColumn:   3,
	alarm:         [severities]float64{mention: 3, warning: 4, trouble: 4, destructive: 6, failure: 14, fatal: 20},

	severity:     [severities]float64{mention: 0.15, warning: 0.35, trouble: 0.5, destructive: 0.9, failure: 1, fatal: 1.3},
	located:      1.4,
	detail:       2,
	afterError:   0.8,
	beforeError:  0.6,
	inReport:     0.95,
	nearError:    0.6,
	exitDecay:    0.975,
	nearExit:     0.6,
	errorAtExit:  0.8,
	quietEnd:     0.6,
	laterExit:    0.6,
	routinePower: 3,
	rareLine:     0.35,
	onsetDecay:   0.99,
	recurring:    0.4,
	common:       0.1,
	library:      0.3,
	asked:        0.5,
	leastNovel:   0.35,
	novelDetail:  0.6,
	sameEntry:    0.95,
	rivalry:      2,
	brevity:      0.1,
	leastLine:    0.12,
}
