package policy

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

// FirstParty reports whether seeing source lowers a session only to unattested: a local file, a shell
// command that stays off the network, or a declared tool. All else, the unknown included, is outside content.
func (p *Policy) FirstParty(source string) bool {
	source = strings.TrimSpace(source)
	scheme, rest, _ := strings.Cut(source, ":")
	switch strings.ToLower(scheme) {
	case "shell":
		return strings.TrimSpace(rest) != "" && !p.usesNetwork(rest)
	case "tool":
		return rest != "" && p.FirstPartyTools.Match(rest)
	case "file":
		return localFileURI(rest)
	}
	return localPath(source)
}

func localFileURI(rest string) bool {
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	rest, hasHost := strings.CutPrefix(strings.ReplaceAll(rest, `\`, "/"), "//")
	if !hasHost {
		return rest != ""
	}
	host, name, _ := strings.Cut(rest, "/")
	return (host == "" || strings.EqualFold(host, "localhost") || isDrive(host)) && !strings.HasPrefix(name, "/")
}

// fileTypes tell a bare file name from a bare host name, which is outside content.
var fileTypes = strings.Fields(".c .cpp .cs .css .csv .go .h .ini .java .js .json .jsonl .jsx .kt .lock .log " +
	".md .mod .php .py .rb .rs .rst .sql .swift .toml .ts .tsx .txt .xml .yaml .yml")

func localPath(name string) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	first, _, nested := strings.Cut(name, "/")
	switch {
	case strings.HasPrefix(name, "//"): // a network share, or a URL without its scheme
		return false
	case nested && isDrive(first):
		return true
	case strings.ContainsAny(first, ":@"):
		return false
	case strings.HasPrefix(first, "."):
		return true
	case nested:
		return !strings.Contains(first, ".")
	}
	return slices.Contains(fileTypes, strings.ToLower(path.Ext(name)))
}

func isDrive(s string) bool { return len(s) == 2 && s[1] == ':' && unicode.IsLetter(rune(s[0])) }

var unquote = strings.NewReplacer(`"`, "", `'`, "", `\`, "")

// usesNetwork looks at every word, not just the first, since pipes, sudo, xargs and sh -c all put a command elsewhere.
func (p *Policy) usesNetwork(command string) bool {
	command = strings.ToLower(command)
	if strings.Contains(command, "://") || strings.Contains(command, "/dev/tcp/") || strings.Contains(command, "/dev/udp/") {
		return true
	}
	words := strings.FieldsFunc(unquote.Replace(command), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("|&;()<>`$={},", r)
	})
	for i, w := range words {
		if strings.Contains(w, "bin/") {
			w = path.Base(w)
		}
		words[i] = strings.TrimSuffix(w, ".exe")
	}
	named := func(entry string) bool { return inOrder(words, strings.Fields(strings.ToLower(entry))) }
	return slices.ContainsFunc(networkCommands, named) || slices.ContainsFunc(p.NetworkCommands, named)
}

func inOrder(words, want []string) bool {
	for _, w := range want {
		i := slices.Index(words, w)
		if i < 0 {
			return false
		}
		words = words[i+1:]
	}
	return len(want) > 0
}

// networkCommands print what a remote party wrote. Policy can add to them, and cannot take any away.
var networkCommands = []string{
	"curl", "wget", "aria2c", "http", "https", "httpie", "xh", "lynx", "w3m", "elinks", "yt-dlp", "grpcurl", "websocat",
	"invoke-webrequest", "invoke-restmethod", "iwr", "irm",
	"ssh", "scp", "sftp", "ftp", "rsync", "rclone", "nc", "ncat", "netcat", "socat", "telnet", "openssl s_client",
	"dig", "nslookup", "whois", "gh", "glab", "aws", "gcloud", "gsutil", "az", "kubectl",
	"git clone", "git fetch", "git pull", "git ls-remote", "docker pull", "docker search",
	"npm view", "npm info", "npm search", "npx", "pip download", "pip index", "cargo search",
}
