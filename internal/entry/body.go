package entry

// Body is the body of a write or a statement. Other kinds of entry have JSON bodies.
// Decoded fields point into the data that they came from.
type Body struct {
	Text     []byte
	Value    []byte // JSON, in place of text
	Key      []byte
	Metadata []byte // a JSON object
	Source   []byte
	Session  []byte // its name
	Trace    []byte // a JSON list of tool calls
	Reasons  []byte // a JSON list of findings
	Created  int64  // an imported memory's own time
}

func (b *Body) fields(c *codec) {
	textField(c, 1, &b.Text)
	textField(c, 2, &b.Value)
	textField(c, 3, &b.Key)
	textField(c, 4, &b.Metadata)
	textField(c, 5, &b.Source)
	textField(c, 6, &b.Session)
	textField(c, 7, &b.Trace)
	textField(c, 8, &b.Reasons)
	numberField(c, 9, &b.Created)
}

// Content returns the text, or the value if there is one.
func (b *Body) Content() []byte {
	if len(b.Value) > 0 {
		return b.Value
	}
	return b.Text
}

// Encode returns the one encoding of b.
func (b *Body) Encode() []byte {
	c := codec{buf: make([]byte, 0, len(b.Content())+len(b.Key)+len(b.Metadata)+32)}
	b.fields(&c)
	return c.buf
}

// Decode replaces b with the body in data.
func (b *Body) Decode(data []byte) error {
	*b = Body{}
	c := codec{buf: data, reading: true}
	b.fields(&c)
	return c.finish()
}
