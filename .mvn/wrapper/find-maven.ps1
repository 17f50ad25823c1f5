# Prints the path of a Maven that is new enough, downloading one if need be.
$ErrorActionPreference = 'Stop'
$settings = Get-Content -Raw "$PSScriptRoot/maven-wrapper.properties" | ConvertFrom-StringData
$installed = Get-Command mvn.cmd -ErrorAction SilentlyContinue
if ($installed -and "$(& $installed.Source -B -v)" -match 'Apache Maven ([0-9.]+)' -and [version]$Matches[1] -ge [version]$settings.minimumVersion) {
  return $installed.Source
}
$name = (Split-Path -Leaf $settings.distributionUrl) -replace '-bin.tar.gz$'
$store = "$HOME\.m2\wrapper"
if (-not (Test-Path "$store\$name\bin\mvn.cmd")) {
  New-Item -ItemType Directory -Force $store | Out-Null
  $download = "$store\$name.tar.gz"
  Invoke-WebRequest -UseBasicParsing $settings.distributionUrl -OutFile $download
  if ((Get-FileHash -Algorithm SHA512 $download).Hash -ne $settings.distributionSha512Sum) {
    throw 'The download does not match distributionSha512Sum.'
  }
  tar -xzf $download -C $store
  Remove-Item $download
}
"$store\$name\bin\mvn.cmd"
