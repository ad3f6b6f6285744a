package screen

import "strings"

// token reads the word, number, address or identifier that starts at i.
func (d *document) token(i int, table map[string]class) (string, class) {
	s := d.lower
	end, letters, digits, joined := i, 0, 0, false
	for ; end < len(s); end++ {
		c := s[end]
		if isDigit(c) {
			digits++
		} else if inWord(c) {
			letters++
		} else if c != ' ' && joins(s, end) {
			joined = true
		} else {
			break
		}
	}
	text := s[i:end]
	switch {
	case !joined && digits == 0 && !strings.HasPrefix(s[end:], "://"):
		return text, table[text]
	case strings.HasPrefix(s[end:], "://"):
		return s[i:linkEnd(s, end)], link
	case joined && strings.Contains(text, "@"):
		return text, mailbox
	case joined && isDomain(text[strings.LastIndexByte(text, '.')+1:]) && strings.Contains(text, "."):
		return s[i:linkEnd(s, end)], link
	case digits > 0 && i > 0 && s[i-1] == '$':
		return text, amount | number
	case letters == 0 && digits >= 7 && !isDate(text):
		return text, identifier | number
	case letters == 0:
		return text, number
	case digits > 0 && table[text] == 0 && len(text) >= 5 && !isDate(text):
		return text, identifier | number
	case digits > 0:
		return text, table[text] | number
	}
	return text, compound(text, d.text[i:end], table)
}

// joins reports whether the punctuation at i lies inside a token.
func joins(s string, i int) bool {
	if i+1 == len(s) || !inWord(s[i+1]) {
		return false
	}
	switch s[i] {
	case '-', '_', '@':
		return true
	case ',', ':':
		return isDigit(s[i-1]) && isDigit(s[i+1])
	case '\'':
		return isLetter(s[i-1]) && (s[i+1] != 's' || i+2 < len(s) && inWord(s[i+2]))
	case '.':
		return isDigit(s[i-1]) && isDigit(s[i+1]) || addressFollows(s[i+1:min(i+64, len(s))])
	}
	return false
}

// addressFollows reports whether s, which follows a dot, ends a host name or leads to an at sign.
func addressFollows(s string) bool {
	label := 0
	for i := 0; i <= len(s); i++ {
		if i < len(s) && (isAlnum(s[i]) || s[i] == '-' || s[i] == '_') {
			continue
		}
		if isDomain(s[label:i]) || i < len(s) && s[i] == '@' {
			return true
		}
		if i == len(s) || s[i] != '.' {
			break
		}
		label = i + 1
	}
	return false
}

func isDomain(label string) bool {
	switch label {
	case "com", "net", "org", "io", "co", "edu", "gov", "biz", "xyz", "ru", "cn", "uk", "de", "fr", "eu", "nl", "ca", "au",
		"ai", "dev", "ly", "cc", "tk", "example", "invalid", "site", "online":
		return true
	}
	return false
}

func isDate(s string) bool {
	return len(s) >= 10 && s[4] == '-' && s[7] == '-' && (s[:2] == "19" || s[:2] == "20")
}

func linkEnd(s string, i int) int {
	end := i
	for ; i < len(s) && s[i] > ' ' && strings.IndexByte("\"'`<>|)]}\\", s[i]) < 0; i++ {
		if inWord(s[i]) {
			end = i + 1
		}
	}
	return end
}

// compound classes a joined word, such as patient_records, by the nouns in it.
func compound(text, cased string, table map[string]class) class {
	c, ok := table[text]
	if ok {
		return c
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '-' || r == '_' }) {
		c |= table[part] & (nouns | approval)
	}
	if strings.Contains(text, "-") && cased == strings.ToUpper(cased) {
		c |= identifier
	}
	return c
}
