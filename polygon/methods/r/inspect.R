# Run a user's script once, and say what it is made of and what it needs.

request <- read_texts()
script <- request[1]
clients_folder <- request[2]
folder <- dirname(script)
setwd(folder)

files <- script  # Those with R code.
aliases <- character()  # The files that were not named relative to the working folder.
needed <- character()  # Packages.
optional <- character()  # Packages whose absence the code allows for.

locate <- function(given) {
  is_absolute <- grepl("^[/~]", given)
  path <- if (is_absolute || file.exists(given)) given else file.path(clients_folder, given)
  if (!file.exists(path)) return(given)
  # A link is not followed, since a worker gets the file under the name that the code uses.
  found <- if (grepl("^[/~]", path)) path.expand(path) else file.path(getwd(), path)
  if (is_absolute || path != given) aliases[given] <<- found
  files <<- union(files, found)
  found
}

# Note the packages and files that a call names, as it may not run until a fit.
note_needs <- function(call) {
  if (!is.symbol(call[[1]]) || length(call) < 2) return()
  name <- as.character(call[[1]])
  if (!name %in% c("::", ":::", "library", "require", "requireNamespace", "source", "sys.source")) {
    return()
  }
  first <- call[[2]]
  if (name %in% c("source", "sys.source")) {
    if (is.character(first)) locate(first)
  } else if (is.character(first) || (is.symbol(first) && is.null(call$character.only))) {
    if (startsWith(name, "require")) {
      optional <<- union(optional, as.character(first))
    } else {
      needed <<- union(needed, as.character(first))
    }
  }
}

# Code as text that no comment, layout or version of R changes.
syntax <- function(code) {
  if (is.call(code)) note_needs(code)
  if (is.call(code) || is.expression(code) || (is.pairlist(code) && !is.null(code))) {
    parts <- as.list(code)
    inner <- vapply(seq_along(parts), function(index) syntax(parts[[index]]), "")
    return(paste0("(", paste(names(parts), inner, collapse = ","), ")"))
  }
  text <- if (is.double(code)) sprintf("%a", code) else as.character(code)
  paste0(typeof(code), nchar(text, "bytes"), ":", text, collapse = "")
}

without_comments <- function(path) {
  lines <- readLines(path, warn = FALSE)
  options(keep.parse.data = TRUE)
  tokens <- utils::getParseData(parse(text = lines, keep.source = TRUE))
  kept <- rep(TRUE, length(lines))
  for (row in which(tokens$token == "COMMENT")) {
    number <- tokens$line1[row]
    comment <- tokens$text[row]
    if (validUTF8(lines[number]) && endsWith(lines[number], comment)) {
      code <- substr(lines[number], 1, nchar(lines[number]) - nchar(comment))
      lines[number] <- trimws(code, "right")
      kept[number] <- nzchar(lines[number])
    }
  }
  paste0(lines[kept], "\n", collapse = "")
}

# The packages with all those that they depend on.
with_dependencies <- function(packages) {
  done <- character()
  while (length(packages) > 0) {
    description <- system.file("DESCRIPTION", package = packages[1])
    if (nzchar(description)) {
      done <- c(done, packages[1])
      listed <- read.dcf(description, c("Depends", "Imports"))
      listed <- unlist(strsplit(listed[!is.na(listed)], ","))
      packages <- c(packages, trimws(sub("\\(.*", "", listed)))
    }
    packages <- setdiff(packages[-1], c(done, "R", ""))
  }
  done
}

# The type and the text of a default. One that is worked out at each fit is an "expression".
describe_default <- function(default) {
  is_negative <- is.call(default) && length(default) == 2 && identical(default[[1]], quote(`-`))
  if (is_negative && is.numeric(default[[2]])) default <- -default[[2]]
  if (is.null(default)) return(c("NULL", ""))
  if (is.language(default) || is.na(default)) {
    return(c("expression", paste(deparse(default), collapse = " ")))
  }
  c(typeof(default), if (is.double(default)) sprintf("%a", default) else as.character(default))
}

settings_of_fit <- function() {
  fit <- get0("fit", globalenv(), mode = "function", inherits = FALSE)
  if (is.null(fit)) stop("the script defines no function `fit`", call. = FALSE)
  parameters <- as.list(formals(fit))
  if (length(parameters) < 2) stop("`fit` must take X and y", call. = FALSE)
  settings <- setdiff(names(parameters)[-(1:2)], "...")
  described <- lapply(settings, function(name) {
    if (identical(parameters[[name]], quote(expr = ))) {
      stop("the parameter `", name, "` of `fit` needs a default", call. = FALSE)
    }
    c(name, describe_default(parameters[[name]]))
  })
  unlist(described)
}

inspect <- function() {
  run_script(script, locate)
  setwd(folder)
  syntaxes <- character()
  while (length(syntaxes) < length(files)) {  # Reading a file may add to the files.
    syntaxes <- c(syntaxes, syntax(parse(files[length(syntaxes) + 1], keep.source = FALSE)))
  }
  for (package in setdiff(needed, optional)) {
    if (!nzchar(system.file(package = package))) {
      stop("there is no package called '", package, "'", call. = FALSE)
    }
  }
  packages <- with_dependencies(c(loadedNamespaces(), needed, optional))
  packages <- sort(union(packages, optional), method = "radix")
  list(
    files,
    vapply(files, without_comments, ""),
    syntaxes,
    rbind(names(aliases), aliases),
    settings_of_fit(),
    packages,
    versions_of(packages),
    vapply(packages, function(package) system.file("DESCRIPTION", package = package), "")
  )
}

answer(inspect(), function(parts) for (part in parts) write_texts(part))
