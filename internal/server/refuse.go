package server

import "net/http"

// Refuse answers with an error's problem details, for a mounted handler.
func Refuse(w http.ResponseWriter, err error) { refuse(w, err) }
