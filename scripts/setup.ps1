# Install envkit into .venv, then run `envkit create` with this script's arguments.
# With no suitable Python on the machine, Miniforge goes into .miniforge first.
# It reads the same variables as setup.sh, and keeps to what Windows PowerShell 5.1 has.
#
#   powershell -ExecutionPolicy Bypass -File scripts\setup.ps1

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue' # the bar slows downloads badly in 5.1

$onWindows = $env:OS -eq 'Windows_NT'
$root = Split-Path -Parent $PSScriptRoot
$venv = Join-Path $root '.venv'
$programs = Join-Path $venv $(if ($onWindows) { 'Scripts' } else { 'bin' })
$venvPython = Join-Path $programs 'python'
$miniforge = Join-Path $root '.miniforge'

function Write-Note([string] $Text) { [Console]::Error.WriteLine($Text) }

function Stop-Setup([string] $What, [string] $Next) {
    Write-Note "error: $What"
    Write-Note "next: $Next"
    exit 1
}

function Test-Occupied([string] $Folder) {
    (Test-Path -LiteralPath $Folder) -and (Get-ChildItem -LiteralPath $Folder -Force)
}

# The words that start a Python if it suits, else nothing. The Microsoft Store's placeholder fails like any other.
function Get-SuitablePython([string] $Program, [string[]] $Before = @()) {
    $ErrorActionPreference = 'Continue' # 5.1 would raise on a program's stderr
    $code = 'import ensurepip, ssl, sys, sysconfig, venv; ' +
        "is_ordinary = sys.implementation.name == 'cpython' and not sysconfig.get_config_var('Py_GIL_DISABLED'); " +
        'sys.exit(sys.version_info < (3, 11) or sys.maxsize < 2**32 or not is_ordinary)'
    try { & $Program @Before -I -c $code *> $null } catch { return $null }
    if ($LASTEXITCODE -eq 0) { return , (@($Program) + $Before) }
}

function Get-Release {
    $version, $current, $sha256 = $env:ENVKIT_MINIFORGE_VERSION, $null, $null
    foreach ($line in Get-Content -LiteralPath (Join-Path $root 'envkit/targets/data/miniforge.yml')) {
        if ($line -match '^- version: (\S+)') {
            $current = $Matches[1]
            if (-not $version) { $version = $current }
        }
        elseif ($current -eq $version -and $line -match '^\s+win-64: (\S+)') { $sha256 = $Matches[1] }
    }
    if ($version -notmatch '^[0-9.]+-[0-9]+$') {
        Stop-Setup "'$version' is not a Miniforge version" 'Set ENVKIT_MINIFORGE_VERSION to a tag such as 26.3.2-3.'
    }
    $version, $sha256
}

function Save-Url([string] $Url, [string] $File) {
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
    foreach ($pause in 0, 250, 500, 1000) {
        Start-Sleep -Milliseconds $pause
        try { return Invoke-WebRequest -UseBasicParsing -TimeoutSec 600 -Uri $Url -OutFile $File }
        catch { $cause = $_.Exception.Message }
    }
    Stop-Setup "cannot download $($Url -replace '://[^/]*@', '://'): $cause" `
        'Check the network or proxy, or set ENVKIT_MINIFORGE_MIRROR to a mirror.'
}

function Install-Miniforge {
    if (Test-Occupied $miniforge) {
        Stop-Setup "$miniforge holds no working Python 3.11 or later" 'Move it away or delete it, and run this again.'
    }
    if ($miniforge -match '[\s^%!=,()]') {
        Stop-Setup "there is no suitable Python, and Miniforge cannot be installed under a path with '$($Matches[0])': $root" `
            'Move this folder, or install Python 3.11 or later.'
    }
    $version, $expected = Get-Release
    $name = "Miniforge3-$version-Windows-x86_64.exe"
    $base = $env:ENVKIT_MINIFORGE_MIRROR
    if (-not $base) { $base = 'https://github.com/conda-forge/miniforge/releases' }
    $url = "$($base.TrimEnd('/'))/download/$version/$name"

    Write-Note "There is no Python 3.11 or later with venv, so Miniforge $version goes into $miniforge."
    $scratch = (New-Item -ItemType Directory -Path (Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid()))).FullName
    $file = Join-Path $scratch $name
    try {
        if (-not $expected) {
            Save-Url "$url.sha256" "$file.sha256"
            $expected = (-split [IO.File]::ReadAllText("$file.sha256"))[0]
        }
        Save-Url $url $file
        $actual = (Get-FileHash -Algorithm SHA256 -LiteralPath $file).Hash.ToLower()
        if ($actual -ne $expected) {
            Stop-Setup "$name does not match its sha256: expected $expected, got $actual" `
                'It was not run. Try again, or set ENVKIT_MINIFORGE_MIRROR to another mirror.'
        }
        if (-not $onWindows) { Stop-Setup "$name runs only on Windows" 'Run: sh scripts/setup.sh' }
        # /D comes last and unquoted.
        $quiet = '/InstallationType=JustMe /RegisterPython=0 /AddToPath=0 /NoRegistry=1 /NoShortcuts=1 /S'
        $code = (Start-Process -FilePath $file -ArgumentList "$quiet /D=$miniforge" -Wait -PassThru).ExitCode
        if ($code -ne 0) {
            Remove-Item -LiteralPath $miniforge -Recurse -Force -ErrorAction SilentlyContinue
            Stop-Setup "$name failed with code $code" 'Check that the disk has 1 GB free, and run this again.'
        }
    }
    finally { Remove-Item -LiteralPath $scratch -Recurse -Force }
}

function Find-Python {
    if ($env:PYTHON) {
        if ($found = Get-SuitablePython $env:PYTHON) { return , $found }
        Stop-Setup "PYTHON is $env:PYTHON, which is not CPython 3.11 or later with venv" 'Correct or unset it.'
    }
    $own = Join-Path $miniforge 'python.exe'
    foreach ($candidate in @('py', @('-3')), @('python', @()), @('python3', @()), @($own, @())) {
        if ($found = Get-SuitablePython @candidate) { return , $found }
    }
    Install-Miniforge
    if ($found = Get-SuitablePython $own) { return , $found }
    Stop-Setup "the Python in $miniforge is older than 3.11" 'Install Python 3.11 or later, and run this again.'
}

# The stamp changes with the dependencies and with this folder's place, which the venv's programs hold.
function Install-Envkit([string] $Extra) {
    $stampFile = Join-Path $venv 'envkit-stamp'
    $stamp = "$((Get-FileHash -LiteralPath (Join-Path $root 'pyproject.toml')).Hash) $root"
    $works = Get-SuitablePython $venvPython
    $installed = if ($works -and (Test-Path -LiteralPath $stampFile)) { [IO.File]::ReadAllText($stampFile) }
    if ($installed -in "$stamp$Extra", "$stamp[conda-lock]") { return }

    if (-not $works) {
        if ((Test-Occupied $venv) -and -not (Test-Path -LiteralPath $stampFile)) {
            Stop-Setup "$venv holds no working Python 3.11 or later" 'Move it away or delete it, and run this again.'
        }
        $python = Find-Python
        $before = @($python | Select-Object -Skip 1)
        & $python[0] @before -I -m venv --clear --without-pip $venv
        if ($LASTEXITCODE -ne 0) { Stop-Setup "$python could not make $venv" 'Fix the cause, and run this again.' }
        [IO.File]::WriteAllText($stampFile, '')
    }
    Write-Note "Installing envkit into $venv..."
    & $venvPython -I -m ensurepip --default-pip | Out-Null
    $index = @(if ($env:ENVKIT_PYPI_INDEX) { '--index-url', $env:ENVKIT_PYPI_INDEX })
    & $venvPython -I -m pip install --quiet --quiet --disable-pip-version-check --no-user @index --editable "$root$Extra"
    if ($LASTEXITCODE -ne 0) {
        Stop-Setup 'pip could not install envkit' 'Check the network or proxy, or set ENVKIT_PYPI_INDEX to a mirror.'
    }
    [IO.File]::WriteAllText($stampFile, "$stamp$Extra")
}

$envkit = Join-Path $programs 'envkit'
Install-Envkit $(if ("$args" -match '--installer[ =]conda-lock') { '[conda-lock]' })
& $envkit create --file (Join-Path $root 'environment.yml') @args
$status = $LASTEXITCODE
Write-Note ''
Write-Note "envkit is installed. Call it as & '$($envkit -replace "'", "''")', or put it on this shell's PATH:"
Write-Note "  `$env:PATH = '$($programs -replace "'", "''")$([IO.Path]::PathSeparator)' + `$env:PATH"
exit $status
