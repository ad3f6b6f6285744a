package api

import (
	"encoding/json"
	"strings"
)

// Space says whose memory it is: segments joined by slashes, such as "acme/alice".
// Inside a segment, "%2F" stands for a slash and "%25" for a percent sign. Empty means "default".
type Space string

// DefaultSpace is used where a call names none.
const DefaultSpace Space = "default"

// SpaceOf joins segments, which may hold any character.
func SpaceOf(segments ...string) Space {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		if strings.ContainsAny(segment, "%/") {
			segment = strings.NewReplacer("%2F", "%252F", "%25", "%2525", "/", "%2F").Replace(segment)
		}
		escaped[i] = segment
	}
	return Space(strings.Join(escaped, "/"))
}

// Segments undoes SpaceOf.
func (s Space) Segments() []string {
	segments := strings.Split(string(s), "/")
	for i, segment := range segments {
		if strings.Contains(segment, "%") {
			segments[i] = strings.NewReplacer("%2F", "/", "%25", "%").Replace(segment)
		}
	}
	return segments
}

// Within reports whether s is prefix or lies under it, by whole segments. Every space is within "".
func (s Space) Within(prefix Space) bool {
	rest, ok := strings.CutPrefix(string(s), string(prefix))
	return ok && (prefix == "" || rest == "" || rest[0] == '/')
}

// UnmarshalJSON reads a string or a list of segments.
func (s *Space) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '[' {
		return json.Unmarshal(data, (*string)(s))
	}
	var segments []string
	if err := json.Unmarshal(data, &segments); err != nil {
		return err
	}
	*s = SpaceOf(segments...)
	if len(segments) == 1 && *s == "" {
		*s = "/" // refused later as an empty segment, where "" would mean the default
	}
	return nil
}
